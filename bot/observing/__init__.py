"""What whoever is on call sees: logs, metrics and traces."""
