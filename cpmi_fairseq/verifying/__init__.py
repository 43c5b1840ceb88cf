"""Checking each sentence and then keeping, mending or quoting it; and whole long documents."""
