"""The agent's tools for other programs: `tools` lists and calls them, over `transports`.
Nothing here can approve or pay."""
