"""Cells that list several labels."""

from betabern.incidence.coding import Codes
from betabern.readers.table.lexicon import Labels


def split_lists(cells: Labels) -> tuple[Labels, Codes]:
    """The items of cells such as "tea, jam" or "['tea', 'jam']", and the row of each."""
    bare = cells.values.str.replace_all(r"""^\[['"]|['"]\]$|^\[\]$""", "")
    lists = (
        bare.str.replace_all(r"""['"], ?['"]""", ",")
        .str.extract_all(r"[^,;|\s](?:[^,;|]*[^,;|\s])?")
        .gather(cells.codes)
    )
    items = lists.to_frame("item").with_row_index().explode("item").drop_nulls()
    return Labels.from_values(items["item"]), items["index"].to_numpy().astype(int)
