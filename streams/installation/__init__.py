"""What all processes share through topics: settings, the catalog, erasures."""
