"""What a command works on: items, their folds, and each kind of manifest."""
