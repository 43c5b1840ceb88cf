"""Settings, records and errors."""
