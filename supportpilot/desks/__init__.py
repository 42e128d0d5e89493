"""The skills that we ship, each off until it is switched on.
Of SupportPilot they import only `supportpilot.skills`, as anybody's skill would."""
