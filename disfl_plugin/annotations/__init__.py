"""What is known of a recording, and the label files that hold it."""
