import pytest

from betabern.common.spelling import as_command


@pytest.fixture(autouse=True)
def flags_in_messages(request):
    """Tests see messages as they are written, with flags. test_spelling.py covers the keywords."""
    if request.path.name == "test_spelling.py":
        yield
    else:
        with as_command():
            yield
