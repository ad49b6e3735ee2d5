"""`Settings`: the choices behind a forecast, as one value."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any, Literal

from betabern.common.checks import as_count
from betabern.common.errors import InputError

Model = Literal["bending", "plain"]


@dataclass(frozen=True)
class Settings:
    """The options of `forecast`, checked. It documents them."""

    model: Model = "bending"
    ordered: bool = False
    min_count: int = 1
    pool_size: int | None = None

    def __post_init__(self) -> None:
        if self.model not in ("bending", "plain"):
            raise InputError(f"The model is {self.model!r}, but it must be 'bending' or 'plain'.")
        object.__setattr__(self, "min_count", as_count(self.min_count, "--min-count", least=1))
        if self.pool_size is not None:
            object.__setattr__(self, "pool_size", as_count(self.pool_size, "--pool-size"))

    def to_dict(self) -> dict[str, Any]:
        """The keywords that give these settings."""
        return asdict(self)
