"""Homes as arrays, and which of them are one parcel."""
