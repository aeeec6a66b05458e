"""One reader and one writer for each label format."""
