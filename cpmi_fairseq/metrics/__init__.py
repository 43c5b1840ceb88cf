"""Metrics over records, and the statistics over them."""
