"""The settings: each table, the loader, the printout, and where the files are."""
