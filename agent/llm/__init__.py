"""Calls to an OpenAI-compatible model: providers' quirks, deadlines, budgets and the fallback.
It knows nothing of tickets or refunds."""
