"""The models that the paper measures with: a consistency judge, FactCC, and Zhou et al.'s."""
