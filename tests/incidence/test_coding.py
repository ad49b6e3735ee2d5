import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from betabern.incidence import coding


@given(
    st.lists(st.integers(0, 30)),
    st.sampled_from([1, 20]),
    st.sampled_from([np.uint8, np.int64, np.uint64]),
)
@settings(derandomize=True, deadline=None, max_examples=60)
def test_codes_are_renumbered_by_first_appearance(codes, run, kind):
    codes = np.repeat(codes, run).astype(kind)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(coding, "_BLOCK", 12)
        renumbered, firsts = coding.by_first_appearance(codes)
    distinct = list(dict.fromkeys(codes.tolist()))
    assert renumbered.tolist() == [distinct.index(code) for code in codes]
    assert firsts.tolist() == [codes.tolist().index(code) for code in distinct]
