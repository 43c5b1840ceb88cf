"""The objective, the prior, and the generator and scorer that apply them."""
