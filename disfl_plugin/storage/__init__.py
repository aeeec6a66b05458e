"""Files on disk: atomic writes and the rule on overwriting, text and tables, the cache, the journal and model files."""
