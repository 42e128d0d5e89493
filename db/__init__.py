"""PostgreSQL: a folder for each part of the business, with each record beside its queries.
It imports nothing else of ours."""
