"""Tuning, tables, plots and pages, all made from records."""
