"""Finding or installing PostgreSQL, running a private cluster, and backups.
It starts programs, and holds no query of the business."""
