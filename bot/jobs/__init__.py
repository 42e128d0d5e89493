"""What a worker does: tickets, payouts, delivery, helpdesks and maintenance.
Each is built with just the clients that it needs."""
