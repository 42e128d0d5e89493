"""Jobs, their leases, and rate limits that hold across workers.
It knows each job's name and arguments, and nothing of what the job does."""
