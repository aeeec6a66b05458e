"""Finding a spoken term from one example of it."""
