"""Whether a document supports a summary, and where. Torch is imported only on loading."""
