"""Reading a web page as Markdown, as a browser shows it."""
