"""The help centre: cutting articles into passages, searching them, and being sure of an answer.
It reads passages from the database, and knows no customer."""
