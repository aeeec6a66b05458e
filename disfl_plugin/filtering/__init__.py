"""The filter stage, and transcribing through it."""
