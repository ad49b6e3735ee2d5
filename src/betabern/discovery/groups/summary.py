"""The forecasts of several groups as tables, sentences and JSON."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from betabern.common.checks import Ints
from betabern.common.table import Table
from betabern.common.text import counted, interval_headings, percent
from betabern.discovery.cautions import cut_caution
from betabern.discovery.groups.study import MANY
from betabern.discovery.models.prediction import Prediction

if TYPE_CHECKING:
    from betabern.discovery.groups.forecasting import GroupForecasts

FEW = 8
"""More groups than this are printed as one table, and are not paired."""

_ENDS = ("median", "low", "high")


@dataclass(frozen=True)
class Summary:
    """What is said of a fit of groups. Each figure is new to a group, or to the study."""

    result: GroupForecasts

    @property
    def is_joint(self) -> bool:
        """Whether there are several groups, in one fit."""
        return len(self.result.data) > 1 and not self.result.study.obstacle

    @property
    def is_paired(self) -> bool:
        """Whether the overlap of each pair is given."""
        return self.is_joint and len(self.result.data) <= FEW

    @property
    def n_units(self) -> int:
        """The units in hand, in all groups."""
        return sum(data.n_units for data in self.result.data.values())

    def opening(self) -> tuple[str, ...]:
        """What the figures mean, and the notes on reading that all groups have."""
        groups, study = self.result.data, self.result.study
        features = study.words.features
        if self.is_joint:
            seen = study.words.count_features(len(study.joint.counts.totals))
            meaning = (
                f"{counted(len(groups), 'group')}, with {seen} in all. New to a group are the "
                f"{features} that it has not shown. New to the study are those that no group has."
            )
        else:
            meaning = f"{counted(len(groups), 'group')}. In each, new means new to that group."
            if len(groups) > 1:
                meaning += f" What is new to the study needs one fit of them all. {study.obstacle}"
        # Small groups among many are not checked one by one.
        pooled = self.is_joint and len(groups) > MANY
        cut = cut_caution(study.joint.unseen.curve.spectrum) if pooled else ()
        return meaning, *self._common_notes, *cut

    def new_to_groups(self) -> Table:
        """A row for each group and horizon."""
        table = stacked({name: outlook.table() for name, outlook in self.result.outlooks.items()})
        return replace(table, headings={**table.headings, "median": "new to group"})

    def group(self, name: Any) -> Table:
        """One group's forecast, with what is new to the study beside it."""
        result = self.result
        data = result.data[name]
        lead = (
            f"{name}: {data.summary()}",
            *(n for n in data.notes if n not in self._common_notes),
        )
        if name in result.problems:
            return Table({}, lead, (f"No forecast. {result.problems[name]}",))
        outlook = result.outlooks[name]
        table = outlook.table()
        table = replace(table, lead=lead, headings={**table.headings, "median": "new to group"})
        if not self.is_joint:
            return table
        columns = {key: values for key, values in table.columns.items() if key != "mean"}
        return replace(
            table,
            columns=columns | self._study_columns(name, outlook.new.more),
            headings={**table.headings, "total": "group's total", **self._study_headings},
            notes=(f"New to this group: {_lowered(table.notes[0])}", *table.notes[1:]),
        )

    def all_groups(self) -> Table:
        """Every group in one table: at the chosen horizons, or by default as many units again."""
        result, words = self.result, self.result.study.words
        blocks = {}
        for name, fit in result.fits.items():
            more = self._horizons(name)
            known = {"n_units": fit.data.n_units, "n_features": fit.data.n_features}
            blocks[name] = Table(
                {key: [value] * len(more) for key, value in known.items()}
                | {"more": more, **self._ends(fit.new_features(more))}
                | (self._study_columns(name, more) if self.is_joint else {})
            )
        names = {
            "n_units": words.units,
            "n_features": words.features,
            "more": f"more {words.units}",
        }
        headings = interval_headings(result.level) | self._study_headings | names
        remarks: dict[str, list[Any]] = {}
        for name in result.data:
            fit = result.fits.get(name)
            read = (note for note in result.data[name].notes if note not in self._common_notes)
            for note in (*read, *(fit.notes if fit else [f"no forecast. {result.problems[name]}"])):
                remarks.setdefault(note, []).append(name)
        notes = [f"{_some(names, len(result.data))}: {note}" for note, names in remarks.items()]
        if len(notes) > FEW:
            notes[FEW:] = [f"The JSON has {counted(len(notes) - FEW, 'more note')}."]
        headings["median"] = "new to group"
        return replace(stacked(blocks), notes=tuple(notes), headings=headings)

    @cached_property
    def whole_study(self) -> Table:
        """The features new to the study if every group goes on."""
        result, words = self.result, self.result.study.words
        if result.more is None:
            times = np.array([1, 2, 5] if len(result.data) <= FEW else [1])
            more = {name: times * data.n_units for name, data in result.data.items()}
            how = "each in proportion to its size"
        else:
            more = dict.fromkeys(result.data, np.ravel(result.more))
            how = f"each with the same number of {words.units}"
        new = result.new_features(more)
        table = new.table(result.level)
        seen = len(result.study.joint.counts.totals)
        return replace(
            table,
            columns={**table.columns, "total": seen + new.median()},
            lead=(f"The whole study, if every group goes on, {how}:",),
            headings={
                **table.headings,
                "more": f"more {words.units} in all",
                "median": "new to study",
                "total": "study's total",
            },
            formats={"mean": ",.1f"},
        )

    @cached_property
    def overlap(self) -> Table:
        """Each pair's overlap at the longest chosen horizon, or else with every group doubled."""
        more = self.result.more
        return self.result.overlap(None if more is None else int(np.max(more)))

    def sentence(self) -> str:
        """The first row of `whole_study`, in words."""
        row, words = self.whole_study.records()[0], self.result.study.words
        return (
            f"In {words.count_units(row['more'], 'more')} across the groups, expect about "
            f"{words.count_features(row['median'])} new to the whole study "
            f"({percent(self.result.level)} interval: {row['low']:,} to {row['high']:,})."
        )

    def tables(self) -> list[Table]:
        """What is printed."""
        result = self.result
        if len(result.data) > FEW:
            lead = (*self.opening(), self.sentence()) if self.is_joint else self.opening()
            return [replace(self.all_groups(), lead=lead)]
        parts = [Table({}, self.opening()), *map(self.group, result.data)]
        return (
            parts
            + ([self.whole_study, self.overlap] if self.is_joint else [])
            + [result.comparison]
        )

    def to_dict(self) -> dict[str, Any]:
        """Each group's object, as `forecast` gives it, and then the joint answers."""
        result, groups, is_long = self.result, {}, len(self.result.data) > MANY
        for name, data in result.data.items():
            if name in result.problems:
                groups[name] = {**data.to_dict(), "forecasts": [], "problem": result.problems[name]}
                continue
            groups[name] = result.outlooks[name].to_dict() | {"new_to": "group"}
            if self.is_joint:
                more = self._horizons(name) if is_long else result.outlooks[name].new.more
                new = result.new_features({name: more})
                groups[name]["new_to_study"] = new.table(result.level).records()
        comparison = [] if is_long else result.comparison.records()
        answer: dict[str, Any] = {"groups": groups, "comparison": comparison}
        if self.is_joint:
            answer["study"] = {
                "n_units": self.n_units,
                "n_features": len(result.study.joint.counts.totals),
                "new_to": "study",
                "forecasts": self.whole_study.records(),
                "summary": self.sentence(),
                "notes": list(self.opening()),
            }
        return answer | ({"overlap": self.overlap.records()} if self.is_paired else {})

    @cached_property
    def _common_notes(self) -> tuple[str, ...]:
        first, *others = (data.notes for data in self.result.data.values())
        return tuple(note for note in first if all(note in notes for notes in others))

    @property
    def _study_headings(self) -> dict[str, str]:
        headings = interval_headings(self.result.level) | {"median": "new to study"}
        return {f"study_{end}": heading for end, heading in headings.items()}

    def _horizons(self, name: Any) -> Ints:
        """The chosen horizons, or as many units again."""
        more = self.result.more
        return np.ravel(self.result.data[name].n_units if more is None else more)

    def _study_columns(self, name: Any, more: Ints) -> dict[str, Ints]:
        ends = self._ends(self.result.new_features({name: more}))
        return {f"study_{end}": values for end, values in ends.items()}

    def _ends(self, new: Prediction) -> dict[str, Ints]:
        tail = (1 - self.result.level) / 2
        return dict(zip(_ENDS, new.ppf([0.5, tail, 1 - tail]), strict=True))


def stacked(tables: Mapping[Any, Table]) -> Table:
    """The groups' tables as one, with the columns that all have and no sentences."""
    first = next(iter(tables.values()))
    columns = {"group": [name for name, table in tables.items() for _ in range(len(table))]}
    for key in first.columns:
        if all(key in table.columns for table in tables.values()):
            columns[key] = [value for table in tables.values() for value in table.columns[key]]
    return replace(first, columns=columns, lead=(), notes=(), max_rows=len(columns["group"]))


def _lowered(sentence: str) -> str:
    return sentence[:1].lower() + sentence[1:]


def _some(names: list[Any], total: int) -> str:
    if len(names) == total:
        return "Every group"
    return ", ".join(map(str, names[:5])) + (f" and {len(names) - 5:,} more" if names[5:] else "")
