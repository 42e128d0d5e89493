"""Tidies a long-lived process's memory, once it has started."""

import ctypes
import gc


def settle() -> None:
    # A full collection would walk all that start-up loaded, and keep a click waiting meanwhile.
    gc.collect()
    gc.freeze()
    # With 256 tickets in flight one still takes 80 ms, and would by default come every few seconds.
    gc.set_threshold(2000, 10, 30)
    # Training the classifier frees many megabytes, which glibc keeps unless it is asked.
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
