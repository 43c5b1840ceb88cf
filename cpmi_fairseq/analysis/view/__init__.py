"""The review page: one self-contained HTML file made from result files."""
