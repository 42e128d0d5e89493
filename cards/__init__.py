"""What people read: a record in, a card out, and the signatures on its buttons. No I/O."""
