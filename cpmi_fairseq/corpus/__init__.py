"""The paper's data: tokenizers, preparation, XSum, and labels with their alignment."""
