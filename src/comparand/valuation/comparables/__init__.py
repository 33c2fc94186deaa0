"""Which sales are comparable to a home, and how much each counts."""
