"""Each helpdesk's events, turned into posts, and what a post means for us.
Only here is their JSON opened."""
