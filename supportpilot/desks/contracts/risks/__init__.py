"""Finds the risks in a contract's clauses: the plain ones by rules, and the rest with a model.
A model can add to what the rules have found, and never take from it."""
