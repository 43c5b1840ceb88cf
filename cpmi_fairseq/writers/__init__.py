"""What writes summaries, behind one interface of text in and text out; and long documents."""
