import contextlib

import pytest

from betabern import InputError
from betabern.common.doubt import DoubtError
from betabern.readers.read import read_incidence
from tests.readers.advice import follow


@pytest.fixture
def write(tmp_path):
    """Write a file. In text, " / " stands for a line break."""

    def write(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = (content.replace(" / ", "\n") + "\n").encode()
        path.write_bytes(content)
        return path

    return write


@pytest.fixture
def read(write):
    """Read a file. The advice of every refusal is followed too, and must settle its doubts."""

    def read(content, **options):
        path = write(content)
        try:
            return read_incidence(path, **options)
        except DoubtError as doubt:
            if doubt.options:
                with contextlib.suppress(InputError):  # a fault that only the file can mend
                    try:
                        follow(path, doubt, options)
                    except DoubtError as second:
                        assert not second.options, "The advice left a doubt."
            raise

    return read
