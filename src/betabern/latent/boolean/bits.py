"""Binary matrices with 64 cells to a word."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from betabern.common.checks import Ints
from betabern.latent.compiled import Flags

Words: TypeAlias = NDArray[np.uint64]


class PackedMatrix(NamedTuple):
    """Where a matrix is 1 and where it is 0. A missing cell is in neither."""

    ones: Words
    zeros: Words

    @classmethod
    def of(cls, matrix: Any) -> "PackedMatrix":
        """From a sparse matrix that stores each 1, and NaN for each missing cell."""
        stored = matrix.tocoo()
        every_cell = pack(np.ones((1, matrix.shape[1]), bool))
        ones = np.zeros((matrix.shape[0], every_cell.size), np.uint64)
        zeros = every_cell.repeat(len(ones), axis=0)
        where = stored.row, stored.col // 64
        bits = np.uint64(1) << (stored.col % 64).astype(np.uint64)
        np.add.at(ones, where, bits * (stored.data == 1))
        np.subtract.at(zeros, where, bits)
        return cls(ones, zeros)


def pack(flags: Flags) -> Words:
    """Each row as words."""
    octets = np.zeros((len(flags), -(-flags.shape[1] // 64) * 8), np.uint8)
    octets[:, : -(-flags.shape[1] // 8)] = np.packbits(flags, axis=1, bitorder="little")
    return octets.view("<u8")


def unpack(words: Words, length: int) -> Flags:
    """The first `length` cells of each row."""
    return np.unpackbits(words.view(np.uint8), axis=-1, count=length, bitorder="little").view(bool)


def count(words: Words) -> Ints:
    """How many cells of each row are set."""
    return np.bitwise_count(words).sum(axis=-1, dtype=np.int64)
