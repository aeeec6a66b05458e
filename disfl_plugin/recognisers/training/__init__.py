"""Fine-tuning a CTC model that has pseudo-word units."""
