"""Assembly: builds every part from the settings, and runs the server and the worker.
Only here are all the parts known together."""
