import pytest

from betabern.readers.read import read_incidence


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
    return lambda content, **options: read_incidence(write(content), **options)
