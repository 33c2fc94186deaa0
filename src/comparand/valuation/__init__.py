"""The valuation model."""
