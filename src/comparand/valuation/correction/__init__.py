"""Correcting the comparables' estimate, and predicting the size of its error."""
