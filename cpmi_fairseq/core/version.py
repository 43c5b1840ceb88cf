"""The package's version. setup.py reads it from here."""

VERSION = "0.3.0"
