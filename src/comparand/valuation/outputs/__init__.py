"""From log values to what a user sees."""
