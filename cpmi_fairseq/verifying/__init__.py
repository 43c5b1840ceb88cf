"""Checking each sentence of a draft, and then keeping, mending or quoting it."""
