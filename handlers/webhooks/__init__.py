"""Events from the ticket system, the billing system, helpdesks and gateways.
Each is verified and committed, and the work is left to a job."""
