"""Gives freed memory back to the system.

glibc keeps what each thread has freed for that thread's later use. RocksDB and Tantivy free large buffers on
threads that come and go, so a busy worker would grow for days with memory that it does not use.
"""

import ctypes

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)  # only glibc has it


def release_freed() -> None:
    if _trim:
        _trim(ctypes.c_size_t(0))
