"""Stray bytes give data or a message, never another exception."""

import contextlib

from hypothesis import given, settings
from hypothesis import strategies as st

import betabern as bb

LONG = "plot,species,count\n" + "".join(f"p{i // 3},s{i * i % 7},{i % 4}\n" for i in range(18))
WIDE = "plot;oak;elm;ash\n" + "".join(f"p{i};{i % 2};{i % 3};1\n" for i in range(8))
STRAYS = [*(bytes([byte]) for byte in b"\0\x1b\r\n\t\"'\\,;|# -\xff"), "\u2028".encode()]


def test_a_nul_in_a_label_is_dropped(tmp_path):
    (tmp_path / "clean.csv").write_text(LONG)
    (tmp_path / "nul.csv").write_text(LONG.replace("s1", "s\x001", 1))
    clean, damaged = (bb.read_incidence(tmp_path / name) for name in ("clean.csv", "nul.csv"))
    assert (damaged.features, damaged.summary()) == (clean.features, clean.summary())


@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    st.sampled_from([LONG, WIDE]),
    st.lists(st.tuples(st.integers(0, 160), st.sampled_from(STRAYS)), min_size=1, max_size=4),
)
def test_stray_bytes_never_crash(tmp_path_factory, text, strays):
    content, path = bytearray(text.encode()), tmp_path_factory.getbasetemp() / "stray.csv"
    for at, stray in strays:
        content[at:at] = stray
    path.write_bytes(content)
    with contextlib.suppress(bb.InputError):
        assert bb.read_incidence(path).n_units > 0
