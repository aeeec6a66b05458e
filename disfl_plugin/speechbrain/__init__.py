"""What goes into a user's SpeechBrain recipe."""
