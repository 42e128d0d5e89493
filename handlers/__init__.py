"""What comes in from chats, webhooks, the API, the console and MCP.
Each is verified and committed. Calls to other services are left to jobs."""
