"""Messages that wait to leave, each written in the transaction that caused it.
It queues their jobs, and sends nothing itself."""
