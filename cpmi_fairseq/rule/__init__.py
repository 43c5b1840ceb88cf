"""The objective, its priors and its penalties, on tensors. Nothing here imports fairseq."""
