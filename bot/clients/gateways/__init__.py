"""Payment gateways. Each can send a refund under its key, and find out what became of it."""
