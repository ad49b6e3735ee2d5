"""A table with the facts that go with it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from betabern.common.table import Result, Table, to_json

_ROWS_AT_ONCE = 2**15


@dataclass(frozen=True, repr=False, eq=False)
class Report(Result):
    """A table with the facts that go with it in JSON."""

    content: Table
    facts: Mapping[str, Any] = field(default_factory=dict)

    def table(self) -> Table:
        return self.content

    def to_dict(self) -> dict[str, Any]:
        return {**self.facts, **super().to_dict()}

    def to_json(self) -> str:
        return "".join(self._json_parts())

    def _json_parts(self) -> Iterator[str]:
        """The JSON in pieces, so that a long table can be written without being held as text."""
        yield to_json({**self.facts, "rows": []}).removesuffix("]}")
        # Polars writes a million rows ten times as fast as the json module, but not in ASCII.
        for index, part in enumerate(self.to_frame().iter_slices(_ROWS_AT_ONCE)):
            rows = part.write_json()[1:-1]
            if not rows.isascii():
                rows = re.sub(r"[^\x00-\x7f]+", lambda run: to_json(run[0])[1:-1], rows)
            yield "," + rows if index else rows
        yield "]}"
