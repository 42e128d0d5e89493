"""`supportpilot init`: the files that it starts from, and the guided run, a step to a file.
It keeps no state of its own: what is left to do is read from the files and the database."""
