import numpy as np
import pandas as pd
import polars as pl
import pytest

from betabern import InputError
from betabern.common.checks import as_counts


@pytest.mark.parametrize("make", [list, np.array, np.uint8, np.float32, pd.Series, pl.Series])
def test_counts_from_any_container(make):
    counts = as_counts(make([0, 200]), "k")
    assert (counts.dtype, counts.tolist()) == (np.int64, [0, 200])


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.array([1, -1]), r"k\[1\] is -1"),
        (np.array([2**63], np.uint64), "at most"),
        (np.ma.masked_array([1, 2], [False, True]), r"k\[1\] is nan"),
        (pd.Series([1, None], dtype="Int64"), r"k\[1\] is nan"),
        (pl.Series([1, None]), r"k\[1\] is nan"),
        (np.array([1 + 2j]), "not complex"),
    ],
)
def test_what_is_no_count(values, message):
    with pytest.raises(InputError, match=message):
        as_counts(values, "k")
