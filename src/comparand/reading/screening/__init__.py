"""Applying the decisions to rows and cells."""
