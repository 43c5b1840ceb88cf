"""Reading a Word file as Markdown, from its XML."""
