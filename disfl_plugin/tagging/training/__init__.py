"""Training a tagger, and adapting one to a user's speech."""
