"""Scores the agent on tickets and conversations whose right answers are known.
It uses dry runs, so nothing is stored or sent."""
