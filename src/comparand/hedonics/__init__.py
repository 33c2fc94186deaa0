"""Regression studies of what drives prices."""
