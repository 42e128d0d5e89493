"""Takes each outbox row to where it belongs: a chat, a helpdesk or a webhook.
It knows a platform only by its interface."""
