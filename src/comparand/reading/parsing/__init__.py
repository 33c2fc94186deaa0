"""Text to numbers, dates, labels and the parts of compound fields."""
