"""`betabern factorize`: find the hidden features of a matrix."""

import itertools
import os
import re
import warnings
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from betabern.cli.plotting import Plot, check_plot, saving_plot
from betabern.cli.printing import Json, show
from betabern.cli.reading import Decimal, Source, reads_incidence
from betabern.common.errors import InputError
from betabern.common.text import counted
from betabern.present import plots

_MOST_DENSE_CELLS = 5 * 10**7
_FEATURES_HEADER = re.compile(rb"column(,offset,noise_std)?(,feature_\d+)*\s*")


class Model(StrEnum):
    """The choices of --model."""

    AUTO = "auto"
    BOOLEAN = "boolean"
    LINEAR = "linear"
    FACTORS = "factors"


def _count(text: str, default: int, for_factors: int) -> Any:
    return typer.Option(metavar="N", help=f"{text} [default: {default}; factors: {for_factors}]")


@reads_incidence
def run(
    source: Source,
    model: Annotated[
        Model,
        typer.Option(
            case_sensitive=False,
            help="boolean: presences as an OR of features. linear: numbers as a sum of features "
            "that a row has or lacks. factors: the same with a weight for each. auto: boolean "
            "for binary data, else linear.",
        ),
    ] = Model.AUTO,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            help="Where to write features.csv and memberships.csv, replacing those of an earlier "
            "run. [default: a new folder, FILE-factorized]",
        ),
    ] = None,
    max_components: Annotated[int | None, _count("The most features to allow.", 100, 200)] = None,
    chains: Annotated[int | None, _count("How many independent chains to run.", 2, 4)] = None,
    warmup: Annotated[int | None, _count("Sweeps that a chain discards first.", 20, 50)] = None,
    draws: Annotated[int | None, _count("Sweeps that a chain keeps.", 80, 150)] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed repeats a run.")] = 0,
    plot: Plot = None,
    decimal: Decimal = None,
    as_json: Json = False,
) -> None:
    """Find the hidden features of a matrix, and how many there are.

    FILE is a table of numbers, in which a blank or NA is missing, or any file of presences.

    \b
    Example:
      betabern factorize measurements.csv --out results
    """
    from betabern.latent.summary import Factorization
    from betabern.readers.measurements import read_matrix

    settings = _settings(max_components, chains, warmup, draws, seed)
    if out:
        _check_folder(out, source.paths)
    check_plot(plot, source.paths)
    data = read_matrix(
        source.paths, as_presences=model is Model.BOOLEAN, decimal=decimal, **source.options
    )
    if model is Model.AUTO:
        model = Model.BOOLEAN if data.is_binary else Model.LINEAR
    estimator, codes = _fit(model, data.values, settings)
    folder = out or _unused_folder(source.paths[0])
    result = Factorization(estimator, codes, data.columns, data.notes, _files(folder))
    with saving_plot(plot, lambda ax: plots.components(estimator, data.columns, ax=ax)):
        _write(result, data.labels, folder)
    show(result, as_json)


def _settings(
    max_components: int | None, chains: int | None, warmup: int | None, draws: int | None, seed: int
) -> dict[str, int]:
    """The estimator's arguments, checked under the names that were typed."""
    from betabern.common.checks import require
    from betabern.latent.base import MOST_COMPONENTS
    from betabern.latent.diagnostics import LEAST_DRAWS

    settings = {}
    for name, option, value, least, most in (
        ("max_components", "--max-components", max_components, 1, MOST_COMPONENTS),
        ("n_chains", "--chains", chains, 1, 1000),
        ("n_warmup", "--warmup", warmup, 0, 10**7),
        ("n_draws", "--draws", draws, LEAST_DRAWS, 10**7),
        ("random_state", "--seed", seed, 0, 2**32 - 1),
    ):
        if value is not None:
            require(least <= value <= most, value, option, f"from {least} to {most:,}")
            settings[name] = value
    return settings


def _files(folder: Path) -> dict[str, str]:
    return {what: str(folder / f"{what}.csv") for what in ("features", "memberships")}


def _unused_folder(source: str) -> Path:
    """FILE-factorized or, if that exists, the first of FILE-factorized-2, ... that does not."""
    stem = Path(re.sub(r"\.(gz|bz2|xz)$", "", source)).stem
    first = (re.sub(r"[*?\[\]]", "", stem).strip("-.") or "data") + "-factorized"
    names = itertools.chain([first], (f"{first}-{number}" for number in itertools.count(2)))
    return Path(next(itertools.filterfalse(os.path.lexists, names)))


def _check_folder(folder: Path, sources: list[str]) -> None:
    """Refuse a folder that cannot be made, or in which anything but results would be replaced."""
    from betabern.present.export import check_destination

    if not os.path.isdir(folder if os.path.lexists(folder) else folder.parent):  # noqa: PTH112
        raise InputError(
            f"Cannot write into {folder}. Give --out a folder, or a new name within one."
        )
    files = _files(folder)
    existing = list(filter(os.path.exists, files.values()))
    for path in existing:
        check_destination(path, sources)
    if existing and not _holds_features(Path(files["features"])):
        raise InputError(
            f"Cannot write {existing[0]}: it exists, and does not come from this command. "
            "Move it, or give --out another folder."
        )


def _holds_features(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return bool(_FEATURES_HEADER.fullmatch(file.readline()))
    except OSError:
        return False


def _fit(model: Model, values: Any, settings: dict[str, Any]) -> tuple[Any, Any]:
    """The fitted estimator, and each row's codes."""
    from sklearn.exceptions import ConvergenceWarning

    from betabern import latent

    if values.shape[0] < 2 or not values.shape[1]:
        raise InputError(
            f"The data have {counted(values.shape[0], 'row')} and "
            f"{counted(values.shape[1], 'column')}, but features are what rows share. "
            "Give at least 2 rows and a column."
        )
    estimator = {
        Model.BOOLEAN: latent.BooleanIBP,
        Model.LINEAR: latent.LinearGaussianIBP,
        Model.FACTORS: latent.BetaProcessFactorAnalysis,
    }[model](**settings)
    if model is not Model.BOOLEAN:
        values = _dense(values)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the result says it
        return estimator, estimator.fit_transform(values)


def _dense(values: Any) -> Any:
    if not hasattr(values, "toarray"):
        return values
    if values.shape[0] * values.shape[1] > _MOST_DENSE_CELLS:
        raise InputError(
            f"These presences fill {values.shape[0]:,} × {values.shape[1]:,} cells, but a model of "
            f"numbers takes at most {_MOST_DENSE_CELLS:,} of them. Use --model boolean."
        )
    return values.toarray()


def _write(result: Any, labels: Any, folder: Path) -> None:
    """Write both tables, or neither."""
    import polars as pl

    from betabern.common.output import replacing
    from betabern.present.export import write_table

    memberships = result.memberships()
    labels = labels.rename(lambda name: f"{name} (label)" if name in memberships else name)
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write into {folder}: {error.strerror}.") from None
    with (
        replacing(result.files["features"]) as features_path,
        replacing(result.files["memberships"]) as memberships_path,
    ):
        write_table(pl.DataFrame(result.features()), features_path)
        write_table(labels.hstack(pl.DataFrame(memberships)), memberships_path)
