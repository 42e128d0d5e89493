"""Lists, figures and health, for the console, the API, digests and metrics.
It reads across the other folders' tables."""
