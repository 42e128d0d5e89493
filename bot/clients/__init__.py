"""Calls out. Each client sorts its failures into the three kinds in `errors`."""
