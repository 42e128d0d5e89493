"""What waits for a click: approvals, other interactions, and the cards that show them.
Nothing here knows what is being approved."""
