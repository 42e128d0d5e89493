"""The connection, the migrations, and the few types and tools that every layer uses.
It knows no table but its own."""
