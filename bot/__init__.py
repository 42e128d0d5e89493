"""The running program: the command line, settings, and the assembly of app and worker.
It may import every other package, and none imports it."""
