"""Decoding and writing audio, its channels, and pipes."""
