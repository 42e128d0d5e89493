"""Calls to other services, with their failures sorted by what a caller can do.
`registry` is the one place that names each platform, gateway and helpdesk."""
