"""What every route shares: bounded bodies, signatures, tokens, runs and one shape for errors.
It serves no route of its own."""
