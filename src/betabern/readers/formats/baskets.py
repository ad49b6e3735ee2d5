"""Baskets: each line lists the features of one unit."""

import re
from itertools import islice, pairwise

import numpy as np

from betabern.common.text import counted
from betabern.incidence.coding import Codes
from betabern.readers.containers.rows import Row, extent, filled
from betabern.readers.containers.text import Text
from betabern.readers.formats.records import Records, numbered
from betabern.readers.options import Options
from betabern.readers.table.lexicon import Labels, Lexicon

_HEADING = re.compile(r"(item|product|feature)s?[ _(]*\d*\)?|\w*_?id", re.IGNORECASE)
_BLOCK_LINES = 50_000


def recognise(text: Text) -> bool:
    """Whether the lines are lists of labels, of many lengths, that no header accounts for."""
    if ".basket" in text.name.lower():
        return True
    rows = [row for row in text.head if any(row) and not row[0].startswith("#")]
    several = [at for at, row in enumerate(rows) if len(filled(row)) > 1]
    if len(several) < 2:
        return False
    first, *rest = (row[: extent(row)] for row in rows[several[0] : several[-1] + 1])
    are_lists = np.mean([all(row) and len(set(row)) == len(row) for row in rest]) >= 0.9
    changes = [len(above) != len(row) for above, row in pairwise([first, *rest])]
    seen = {cell for row in rest if row != first for cell in row}
    recurs = 2 * len(seen.intersection(first)) >= len(first)
    overflows = sum(len(row) > len(first) + 1 for row in rest) > 2 and len(set(map(len, rest))) > 3
    return bool(are_lists and np.mean(changes) > 1 / 3 and (recurs or overflows))


def read(texts: list[Text], options: Options) -> Records:
    """Read baskets."""
    name = texts[0].name
    options.allow(name, "baskets", "format", "period", "date_order")
    lexicon, blocks, sizes, n_blank = Lexicon(), [], list[int](), 0
    for text in texts:
        rows = (row for line, row in text.rows() if not _is_heading(row, line))
        while batch := list(islice(rows, _BLOCK_LINES)):
            baskets = [row for row in batch if any(map(str.strip, row))]
            n_blank += len(batch) - len(baskets)
            sizes += map(len, baskets)
            blocks.append(lexicon.encode([cell for row in baskets for cell in row]))
            if options.progress:
                options.progress(len(sizes), None)
    codes, labels = lexicon.finish(np.concatenate([lexicon.encode([]), *blocks]))
    owners, starts = np.arange(len(sizes)).repeat(sizes), np.cumsum(sizes, dtype=int) - sizes
    is_feature, units = codes != 0, numbered(len(sizes))
    notes = ["Each line was read as one unit, and its cells as the features that it showed."]
    if _lead_with_labels(codes, starts) or options.period:
        units = Labels.of(codes[starts], labels, where=lambda at: f"{name}, basket {at + 1}")
        is_feature[starts] = False
        notes.append(f"The first cell of each line, such as {units.values[0]!r}, names its unit.")
    if n_blank and not options.n_units:
        notes.append(f"Left out {counted(n_blank, 'blank line')}; --n-units counts empty units.")
    features = Labels.of(codes[is_feature], labels)
    return Records(name, [units], features, owners[is_feature], notes=tuple(notes))


def split_lists(cells: Labels) -> tuple[Labels, Codes] | None:
    """The items of cells such as "tea, jam" and the row of each, if the cells are such lists.

    They are if many hold a separator, and some item stands first in one cell but not in another,
    which the parts of a name such as "Acer L., 1753" never do.
    """
    has_separator = cells.values.str.contains("[,;|]")
    if 3 * has_separator.sum() < max(len(cells.values), 1):
        return None
    lists = cells.values.str.extract_all(r"[^,;|\s](?:[^,;|]*[^,;|\s])?").gather(cells.codes)
    items = lists.to_frame("item").with_row_index().explode("item").drop_nulls()
    first = items["index"].is_first_distinct()
    if not items["item"].filter(first).is_in(items["item"].filter(~first).implode()).any():
        return None
    return Labels.from_values(items["item"]), items["index"].to_numpy()


def _is_heading(row: Row, line: int) -> bool:
    """A comment, or a header such as "Item 1, Item 2, Item 3" or "id, items"."""
    cells = filled([cell.strip() for cell in row]) if line == 1 else []
    is_header = len(cells) > 1 and all(map(_HEADING.fullmatch, cells))
    is_header = is_header and any(" " in cell or not cell[-1].isdigit() for cell in cells)
    return is_header or (bool(row) and (row[0] == "#" or row[0].startswith("# ")))


def _lead_with_labels(codes: Codes, starts: Codes) -> bool:
    """Whether each first cell occurs nowhere else, which features would hardly manage."""
    is_lone = np.bincount(codes)[codes] == 1
    others = np.delete(is_lone, starts)[np.delete(codes, starts) != 0]
    by_chance = ((others.sum() + 1) / (len(others) + 2)) ** len(starts)
    return len(starts) > 2 and bool(is_lone[starts].all() and by_chance < 0.01)
