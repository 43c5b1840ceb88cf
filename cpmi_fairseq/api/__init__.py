"""The Python doors. Each is a module of its own, since only the summarizer needs fairseq."""
