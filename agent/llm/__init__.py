"""Access to any OpenAI-compatible model. Nothing that one says is trusted."""
