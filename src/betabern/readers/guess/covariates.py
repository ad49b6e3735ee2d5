"""Which lines of numbers in a wide table hold no abundances, such as pH, block or a gene's length.

No one sign settles it, since a common species is never 0 either. Each sign gives a line points,
and the sum decides.
"""

import numpy as np

from betabern.common.checks import Floats, Ints
from betabern.readers.guess import names
from betabern.readers.guess.lines import EDGE, Lines, Mask, between
from betabern.readers.table.amounts import BLANK, MARK, NUMBER

DOUBTFUL, SURE = 2, 3
"""The points at which the user is asked about a line, and at which it is left out unasked."""
_FEW_CELLS = 6
"""Lines shorter than this can have any pattern by chance."""


def covariate_points(lines: Lines, walls: Ints, in_documents: bool) -> Ints:
    """The evidence that each line is a covariate.

    Args:
        lines: The lines of numbers.
        walls: The positions of the lines already left out, such as text.
        in_documents: Whether the rows are documents, so that "age" and "time" are only words.
    """
    points, every = np.zeros(len(lines), int), np.arange(len(lines))
    if len(lines) < 2 or not (lines.are_features or lines.are_columns):
        return points
    seen = np.unique([*every[:EDGE], *every[-EDGE:], *every[:: len(lines) // 100 + 1]])
    some = np.ix_(seen, np.arange(0, lines.codes.shape[1], lines.codes.shape[1] // 2000 + 1))
    values, kinds = lines.values[lines.codes[some]], lines.kinds[some]
    labels = [lines.names[at] for at in seen]
    shares = np.count_nonzero(values, axis=1) / values.shape[1]
    has_zero = ((values == 0) & (kinds != BLANK)).any(axis=1)
    # A blank is a missing value where other lines write their zeros.
    is_full = (shares == 1) | ((shares > 1 / 2) & ~has_zero & has_zero.any())
    is_typical = shares <= 3 / 4 if (shares <= 3 / 4).sum() > 1 else ~is_full

    odd = _odd_values(values, is_typical)
    found = odd + (is_full & (2 * is_full.sum() <= len(seen) + 1) & (values.shape[1] > 2))
    is_word = are_words(labels, in_documents) & lines.are_features
    is_large = values.min(axis=1) > 10 * np.median(values.max(axis=1)) + 100
    found *= ~is_word | (values % 1).any(axis=1) | is_large
    named = _named(labels, values, shares, has_zero, odd > 0, lines)
    named *= ~is_word | (found > 0) | (is_full & (len(labels) < 12) & (not in_documents))
    found += named + _odd_names(labels, shares, lines)
    found += _set_apart(lines.positions[seen], walls, shares) * ~is_word
    patterns = _patterns(values, is_typical) * ~is_word
    found += patterns * ~between(found + patterns <= 0)  # only in the runs at either end
    numbers, marks = ((kinds == kind).sum(axis=1) for kind in (NUMBER, MARK))
    found += 2 * ((marks == values.shape[1]) & (marks > 3) & (numbers.sum() > marks.sum()))
    has_blank = (kinds == BLANK).any(axis=1)
    if has_blank[found <= 0].any() and not has_zero[found <= 0].any():
        found += has_zero & ~has_blank  # it writes 0 where the features write nothing

    points[seen] = found
    is_measured = lines.matching(names.MEASURED_IN) & (points < SURE)
    is_measured[seen] &= ~np.isin(values, (0, 1)).all() | (shares == 0)  # "Flour (kg)" in baskets
    if 2 * is_measured.sum() < (points < SURE).sum():
        points[is_measured] = SURE
    return points if (points < SURE).any() else np.zeros_like(points)


def are_words(labels: list[str], in_documents: bool) -> Mask:
    """Which labels are of a vocabulary: in one case, and many, sorted or said to be words."""
    are_symbols = in_documents and 2 * sum(map(str.isupper, labels)) > len(labels)  # of genes
    case = str.upper if are_symbols else str.lower
    plain = [x for x in labels if x == case(x) and (x.isalpha() or are_symbols)]
    is_sorted = len(plain) > 5 and plain == sorted(plain)
    are_many = len(plain) >= 0.8 * len(labels) and (in_documents or is_sorted or len(plain) >= 20)
    return np.array([are_many and label == case(label) for label in labels])


def _named(
    labels: list[str], values: Floats, shares: Floats, has_zero: Mask, is_odd: Mask, lines: Lines
) -> Ints:
    """Points for a name such as pH or year, the more if the line is at an end or never 0."""
    named = np.array([names.is_measure(label, not lines.are_features) for label in labels])
    named &= [names.form(label) != "lineage" for label in labels]
    for at in range(len(labels) - 1):  # x and y name features too, but not with large values
        is_pair = (labels[at].lower(), labels[at + 1].lower()) == ("x", "y")
        named[at : at + 2] |= is_pair and np.abs(values[at : at + 2]).max(axis=1).min() >= 10
    leads = np.logical_and.accumulate(named) & lines.are_features
    is_sure = ((shares > 1 / 2) & ~has_zero) | (leads & (shares > 1 / 3))
    is_flag = np.isin(values, (0, 1)).all(axis=1)
    is_exact = np.array([names.is_measure(label, exactly=True) for label in labels])
    is_outer = (leads & is_exact) | (~between(~named) & ~is_flag & lines.are_features)
    is_outer &= lines.are_columns and len(labels) > leads.sum() + 1
    return named * np.select([is_sure & ~is_flag, is_outer], [2 * SURE, DOUBTFUL], is_odd)


def _odd_names(labels: list[str], shares: Floats, lines: Lines) -> Ints:
    """Points for standing outside a run of labels of one form, such as binomials or ASV1, ASV2."""
    usual = names.usual_form(labels)
    belongs = np.array([names.form(label) == usual for label in labels])
    if usual is None:
        return np.zeros(len(labels), int)
    # Where a program or a botanist named every line of the run, one that differs stands out more.
    is_strict = lines.are_features and (usual in names.FORMS or "9" in usual)
    is_alike = np.array(
        [names.may_be_taxon(x) if usual == "binomial" else "9" in names.form(x) for x in labels]
    )
    is_alike |= [bool(names.UNNAMED.match(label)) for label in labels]
    # A covariate is seldom rare, and one that has a row is seldom 0.
    is_alike |= (shares < (1 / 3 if lines.are_columns else 0.8)) & (usual == "binomial")
    is_strict &= bool((belongs | is_alike)[between(belongs)].all() and belongs.sum() > 3)
    is_outside = ~between(belongs) & ~(is_strict & is_alike & (usual != "binomial"))
    is_telling = usual.strip("Aa") != ""  # "Depth" and "Abial" have one form by chance
    return np.where(belongs, -SURE * is_telling, is_outside * (1 + (is_strict & ~is_alike)))


def _odd_values(values: Floats, is_typical: Mask) -> Ints:
    """Points for numbers of a sort that the typical lines do not have."""
    typical, size = values[is_typical], values.shape[1]
    points = np.zeros(len(values), int)
    if size < 4 or not typical.any():
        return points
    fractions = np.count_nonzero(values % 1, axis=1)
    if np.mean(fractions[is_typical] > 0) < 0.1 or np.count_nonzero(fractions) == 1:
        points += (4 * fractions > size) * 1 + ((2 * fractions > size) & (size >= _FEW_CELLS))
    # A dominant species stands apart too, but seldom in such numbers.
    is_apart = (values.min(axis=1) > max(typical.max(), 40)) & (values.max(axis=1) > 100)
    is_binary = np.isin(typical, (0, 1)).all()
    points += (points == 0) & ((is_apart & (size >= _FEW_CELLS)) | is_binary & (values > 1).any(1))
    points += (values.min(axis=1) > 1) & is_binary & (typical.sum() >= 20)
    is_signed = np.count_nonzero(values < 0, axis=1) > 1
    return points + SURE * (is_signed & (2 * is_signed.sum() < len(values)))


def _set_apart(positions: Ints, walls: Ints, shares: Floats) -> Ints:
    """Points for lines that text or other covariates part from the block of abundances."""
    blocks = np.searchsorted(walls, positions)
    main = np.bincount(blocks, 1.01 - shares).argmax()
    points = np.zeros(len(positions), int)
    for side, n_walls in ((blocks < main, main), (blocks > main, len(walls) - main)):
        if side.any():
            is_hemmed = n_walls > side.sum()
            points[side] = 2 if is_hemmed else shares[side].mean() > 3 / 4
    return points


def _patterns(values: Floats, is_typical: Mask) -> Ints:
    """Points for a design, a score (never 0, and yet always small) or a flag (often 1, never 2)."""
    typical = values[is_typical]
    is_varied = len(np.unique(typical)) > _FEW_CELLS
    is_beyond = values.max(axis=1) > max(typical.max(initial=0), 1)
    points = np.array([_design(line) for line in values]) * (is_varied | is_beyond)
    points -= (points > 0) & (values.max(axis=1) == 100) & (values.max() == 100)  # or full cover
    if is_varied and values.shape[1] > _FEW_CELLS:
        counted = values[values.max(axis=1) > 1]
        n_ones, chance = (
            (values == 1).sum(axis=1),
            np.sum(counted == 1) / max(np.sum(counted > 0), 1),
        )
        is_flag = (values.max(axis=1) == 1) & (3 * n_ones > values.shape[1]) & (points == 0)
        points += 2 * (is_flag & (chance**n_ones < 0.002) & (len(counted) > 3))
        points += values.all(axis=1) & (values.max(axis=1) < 1.2 * typical[typical > 0].mean())
    return points


def _design(line: Floats) -> int:
    """Points if the values are constant, rise, cycle or come in blocks."""
    size, steps = len(line), np.diff(line)
    n_runs, repeats = np.count_nonzero(steps) + 1, np.unique(line, return_counts=True)[1]
    if size < _FEW_CELLS or 2 * np.count_nonzero(line) < size:
        return 2 * bool(size > 3 and n_runs == 1 and line[0] > 1)
    periods = np.flatnonzero(line[1 : size // 2 + 1] == line[0])[:50] + 1
    cycles = any((line[period:] == line[:-period]).all() for period in periods)
    in_blocks = 3 * n_runs <= size and n_runs == len(repeats) and repeats.min() > 1
    may_grow = bool(line[0] and len(set(steps)) > 2)  # as a species does: unevenly, and not from 0
    rises = int((steps > 0).all()) * (2 - may_grow)
    return max(2 * bool(cycles or in_blocks), rises) + (cycles and len(repeats) > 2)
