"""One ticket as a conversation: who wrote, what was said, what is still open, and our answer.
It reads the database. Nothing here decides what a message means."""
