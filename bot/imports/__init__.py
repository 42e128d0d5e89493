"""Files that a company brings: its billing data, and its help centre.
Each is loaded whole or not at all."""
