"""A temporary Rankdesk, so that no benchmark writes to a real one."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def scratch_home() -> Iterator[Path]:
    """Yield a temporary RANKDESK_HOME, whose embedded database this process and its children then use."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("RANKDESK_DATABASE_URL", None)
        os.environ["RANKDESK_HOME"] = folder
        yield Path(folder)
