"""Reading a PDF as Markdown. `reading.py` runs the steps in order."""

from cpmi_fairseq.files.pdf.reading import read_pdf

__all__ = ["read_pdf"]
