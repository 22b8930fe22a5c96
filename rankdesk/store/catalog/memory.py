"""Having the C library give back the memory of columns that have been replaced."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
LARGE = 1 << 20
KEPT_FOR_SEARCHES = 8 << 20


def release_memory() -> None:
    """Left to itself, glibc comes to put arrays of up to 32 MB on heaps, and keeps the holes they leave."""
    if platform.libc_ver()[0] == "glibc":
        library = ctypes.CDLL(None)
        library.mallopt(M_MMAP_THRESHOLD, LARGE)
        library.mallopt(M_TRIM_THRESHOLD, KEPT_FOR_SEARCHES)
        library.malloc_trim(0)
