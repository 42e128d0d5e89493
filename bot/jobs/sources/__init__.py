"""Keeps the help centre in step with `[[knowledge.sources]]`, by the clock or on command.
It knows a source only as a `Source`, and touches only that source's articles."""
