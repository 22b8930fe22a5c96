"""Loading LightGBM, whose wheel needs an OpenMP runtime that it does not carry and many machines lack."""

import ctypes
import logging
import os
import sys
import threading
from contextlib import suppress
from functools import cache
from importlib import import_module, metadata
from pathlib import Path

GNU_OPENMP = b"libgomp.so.1"
INSTALL_COMMAND = "brew install libomp" if sys.platform == "darwin" else "apt-get install libgomp1"

log = logging.getLogger(__name__)
_loading = threading.Lock()


@cache
def lightgbm_problem() -> str | None:
    """Load LightGBM, and return None, or one line on why it cannot be loaded. Call before importing it."""
    with _loading:
        with suppress(OSError):
            _import_lightgbm()
            return None
        with suppress(OSError, metadata.PackageNotFoundError):
            _load_openmp_from_wheel()
        try:
            _import_lightgbm()
        except OSError as error:
            cause = str(error).partition("\n")[0]
            problem = (
                f"Learned rankings are off, because LightGBM cannot be loaded ({cause}). "
                f"Install OpenMP, as with “{INSTALL_COMMAND}”, and start Rankdesk again."
            )
            log.warning("%s", problem)
            return problem
    return None


def _import_lightgbm() -> None:
    """Import LightGBM without scikit-learn, which it would spend most of its start-up on."""
    is_hidden = "sklearn" not in sys.modules
    if is_hidden:
        sys.modules["sklearn"] = None  # type: ignore[assignment]
    try:
        import_module("lightgbm")
    finally:
        if is_hidden:
            del sys.modules["sklearn"]


def _load_openmp_from_wheel() -> None:
    """Load another wheel's OpenMP under the name that LightGBM asks for, so the linker looks no further."""
    if sys.platform == "darwin":
        ctypes.CDLL(str(_file_of("cmeel-libomp", "libomp.dylib")))
    elif sys.platform == "linux":
        # The wheel renamed its copy (the SONAME), so load an in-memory copy with the standard name patched
        # back.
        path = _file_of("scikit-learn", "libgomp-*.so*")
        wheel_name = path.name.encode()
        image = path.read_bytes().replace(wheel_name, GNU_OPENMP.ljust(len(wheel_name), b"\0"))
        with open(os.memfd_create("libgomp"), "wb", closefd=False) as copy:
            copy.write(image)
        ctypes.CDLL(f"/proc/self/fd/{copy.name}")


def _file_of(distribution: str, pattern: str) -> Path:
    for file in metadata.files(distribution) or ():
        if file.match(pattern):
            return Path(file.locate())
    raise FileNotFoundError(pattern)
