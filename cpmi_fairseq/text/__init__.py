"""Sentences, words, names and numbers."""
