"""A reader for each kind of help file. Each gives a `Document`, or says why it cannot.
They read the one file that they are given, and import their libraries only then."""
