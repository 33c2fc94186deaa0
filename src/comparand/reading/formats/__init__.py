"""Bytes and data frames to one table of text and numbers."""
