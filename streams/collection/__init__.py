"""Collections of documents: reading them, clustering them, and the library that keeps them."""
