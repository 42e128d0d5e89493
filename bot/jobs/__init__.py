"""What a worker does: tickets, payouts, delivery, helpdesks, sources and maintenance.
Each is built with just the clients that it needs."""
