"""A write that fails says why, and leaves what was there."""

import polars as pl
import pytest

from betabern import InputError
from betabern.present.export import write_table

FRAME = pl.DataFrame({"n": range(50_000)})


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_no_room(tmp_path, name):
    resource = pytest.importorskip("resource")
    (path := tmp_path / name).write_text("mine")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(InputError, match=r"Cannot write .*File too large"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, before[1]))
        try:
            write_table(FRAME, path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_a_read_only_file_is_not_replaced(tmp_path):
    (path := tmp_path / "out.csv").write_text("mine")
    path.chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        write_table(FRAME, path)
    assert path.read_text() == "mine"


def test_names_that_cannot_be_written(tmp_path):
    (loop := tmp_path / "loop.csv").symlink_to("loop.csv")
    causes = {loop: "symbolic links", "x" * 300 + ".csv": "too long", "no/out.csv": "no folder"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            write_table(FRAME, tmp_path / name)
