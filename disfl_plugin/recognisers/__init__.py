"""Hugging Face, SpeechBrain and lexicon decoding behind one interface."""
