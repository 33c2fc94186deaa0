"""Developers' solvency."""
