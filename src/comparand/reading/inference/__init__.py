"""Evidence in, decisions with their reasons out."""
