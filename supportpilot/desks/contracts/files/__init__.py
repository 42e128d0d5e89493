"""Reads a PDF or a Word file into a `Contract`, and writes comments into its Word file.
A PDF first becomes a Word file of its text, so that all else knows only one kind."""
