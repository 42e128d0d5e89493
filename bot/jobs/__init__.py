"""What a worker does. Any job may be run again after a crash, and has no second effect."""
