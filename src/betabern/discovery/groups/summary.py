"""The forecasts of several groups as tables, sentences and JSON."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from betabern.common.by_group import common_notes, remarks, stacked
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
_BORROWED = "too little to fit alone, so the forecast is borrowed from the other groups."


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
        if name in result.problems and self.is_joint:
            return replace(self._rows(name), lead=lead, notes=(_BORROWED.capitalize(),))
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
        result, notes = self.result, []
        for name, data in result.data.items():
            own = [note for note in data.notes if note not in self._common_notes]
            if name in result.fits:
                own += result.fits[name].notes
            else:
                own.append(_BORROWED if self.is_joint else f"no forecast. {result.problems[name]}")
            notes += [(name, note) for note in own]
        names = result.data if self.is_joint else result.fits
        table = stacked({name: self._rows(name) for name in names})
        return replace(table, notes=remarks(notes, len(result.data)))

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
        lead = (*self.opening(), self.sentence()) if self.is_joint else self.opening()
        if len(result.data) > FEW:
            return [replace(self.all_groups(), lead=lead)]
        parts = [Table({}, lead), *map(self.group, result.data)]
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
                if self.is_joint:
                    groups[name]["borrowed"] = self._rows(name).records()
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
        return common_notes(self.result.data.values())

    def _rows(self, name: Any) -> Table:
        """A group's size and its new features, with no sentences."""
        data, more, words = self.result.data[name], self._horizons(name), self.result.study.words
        sizes = {"n_units": data.n_units, "n_features": data.n_features}
        names = {"n_units": words.units, "n_features": words.features, "median": "new to group"}
        return Table(
            {key: [value] * len(more) for key, value in sizes.items()}
            | {"more": more, **self._ends(self.result.new_to(name, more))}
            | (self._study_columns(name, more) if self.is_joint else {}),
            headings=interval_headings(self.result.level)
            | self._study_headings
            | {**names, "more": f"more {words.units}"},
        )

    @property
    def _study_headings(self) -> dict[str, str]:
        headings = interval_headings(self.result.level) | {"median": "new to study"}
        return {f"study_{end}": heading for end, heading in headings.items()}

    def _horizons(self, name: Any) -> Ints:
        """The chosen horizons, or as many units again."""
        more = self.result.more
        return np.ravel(max(self.result.data[name].n_units, 1) if more is None else more)

    def _study_columns(self, name: Any, more: Ints) -> dict[str, Ints]:
        ends = self._ends(self.result.new_features({name: more}))
        return {f"study_{end}": values for end, values in ends.items()}

    def _ends(self, new: Prediction) -> dict[str, Ints]:
        tail = (1 - self.result.level) / 2
        return dict(zip(_ENDS, new.ppf([0.5, tail, 1 - tail]), strict=True))


def _lowered(sentence: str) -> str:
    return sentence[:1].lower() + sentence[1:]
