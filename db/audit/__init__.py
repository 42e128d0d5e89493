"""The audit log, who acted, and the hash chain that shows tampering.
It is given ids, and reads no other table."""
