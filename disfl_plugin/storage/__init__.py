"""Files on disk: atomic writes, text and tables, the cache, the journal and model files."""
