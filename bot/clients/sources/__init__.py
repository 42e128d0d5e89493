"""Where help articles are kept: one adapter for each kind of `[[knowledge.sources]]`.
An adapter lists and reads. `bot.jobs.sources` decides what to read, and stores it."""
