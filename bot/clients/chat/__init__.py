"""Chat platforms: the interface, a folder for each, and the send-only robots.
An adapter joins its platform's handlers, drawing and client."""
