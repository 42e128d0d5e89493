"""An adapter for each helpdesk, which reads its tickets and posts to them.
Its JSON is opened in `handlers.webhooks.helpdesks`."""
