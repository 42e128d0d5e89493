"""Files that a company brings: its billing data, and its help centre."""
