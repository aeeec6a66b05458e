"""Cleaning a recording: what can go, where exactly to cut, and the edited audio."""
