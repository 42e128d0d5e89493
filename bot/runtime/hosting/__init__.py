"""Many companies in one process, each from a folder of its own.
They share the code, the port and the processor, and no setting, connection or data."""
