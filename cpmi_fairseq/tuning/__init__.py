"""Searching decoding settings on a validation file."""
