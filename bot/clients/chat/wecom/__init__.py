"""WeCom's smart robot. Everything passes over one connection, which one process holds
and through which all the others send."""
