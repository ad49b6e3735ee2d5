"""The names of columns: split into words, compared and quoted."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from betabern.common.text import first_few

_PUNCTUATION = re.compile(r"[\W_]+")


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """A name as words in lower case.

    >>> words("#OTU ID"), words("scientificName"), words("soil_pH")
    (('otu', 'id'), ('scientific', 'name'), ('soil', 'ph'))
    """
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][A-Za-z])", " ", unicodedata.normalize("NFKC", name))
    return tuple(re.findall(r"[^\W_]+", spaced.casefold()))


def squeezed(name: str) -> str:
    """A name without its letter case, spaces and punctuation."""
    return _PUNCTUATION.sub("", unicodedata.normalize("NFKC", name)).casefold()


def is_unnamed(name: str) -> bool:
    """Whether this is a blank heading, or what pandas or R makes of one."""
    return bool(re.fullmatch(r"|Unnamed: 0|\.\.\.1|__index_level_0__|row\.?names?", name))


def listed(names: Sequence[object], most: int = 6) -> str:
    """The first few names, quoted.

    >>> listed(["a", "b", "c"], most=2)
    "'a', 'b' and 1 more"
    """
    return first_few(names, most, lambda name: repr(str(name)[:60]))
