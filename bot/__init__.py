"""The running program: the command line, settings, and the assembly of app and worker."""
