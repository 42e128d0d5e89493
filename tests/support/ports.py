import socket
from contextlib import contextmanager


@contextmanager
def reserved_port():
    """A port that a server can listen on, stop and listen on again, and nobody else is given."""
    with socket.socket() as holder:  # it never listens
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("", 0))
        yield holder.getsockname()[1]
