"""The evidence that values are accurate and fair."""
