"""Settings from the environment, `supportpilot.toml`, and the templates of both.
It reads files, and connects to nothing."""
