"""What people read: a record in, a card out, and the signatures on its buttons.
It does no I/O."""
