"""PostgreSQL: migrations, typed records, queries named for the business, and the queue."""
