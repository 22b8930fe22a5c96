"""A table of floats that is filled by rows and read by columns, and spills to disk if it is large."""

import weakref
from tempfile import SpooledTemporaryFile

import numpy as np

from strategies.base.arrays import Floats

MAX_BYTES_IN_MEMORY = 16 << 20  # bytes
CELL_BYTES = np.dtype(float).itemsize


class SpooledTable:
    """A table of `height` rows. Append all of them before reading a column."""

    def __init__(self, height: int) -> None:
        self.height, self.filled = height, 0
        self._file = SpooledTemporaryFile(MAX_BYTES_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def append(self, rows: Floats) -> None:
        for index, column in enumerate(rows.T):
            self._file.seek(CELL_BYTES * (index * self.height + self.filled))
            self._file.write(column.tobytes())
        self.filled += len(rows)

    def column(self, index: int) -> Floats:
        self._file.seek(CELL_BYTES * index * self.height)
        return np.frombuffer(self._file.read(CELL_BYTES * self.height))
