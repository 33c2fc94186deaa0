"""One adapter per peer."""
