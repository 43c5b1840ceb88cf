"""Steppers: how a model turns prefixes into next-token logits."""
