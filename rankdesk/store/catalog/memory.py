"""Making glibc return the memory of replaced columns to the operating system."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
MMAP_THRESHOLD_BYTES = 1 << 20
TRIM_THRESHOLD_BYTES = 8 << 20  # free heap that is retained for searches to reuse


def release_memory() -> None:
    """Trim glibc's heaps, and have it map large arrays separately. Does nothing with another C library.

    By default glibc raises its threshold until arrays of up to 32 MB go on heaps, and keeps the holes they
    leave.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD_BYTES)
        libc.mallopt(M_TRIM_THRESHOLD, TRIM_THRESHOLD_BYTES)
        libc.malloc_trim(0)
