"""Answers to questions: quoted or looked up by code, or written by a model and checked.
It reads through the tools, and has no say over money."""
