"""The token view: one self-contained HTML page made from result files."""
