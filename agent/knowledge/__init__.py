"""The help centre: reading articles, cutting them into passages, and finding the one that fits."""
