"""The bundled sample. Its users, sites, pages and catalog are all made up."""
