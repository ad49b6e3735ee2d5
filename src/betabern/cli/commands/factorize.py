"""`betabern factorize`: find the hidden features of a matrix."""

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


class Model(StrEnum):
    """The choices of --model."""

    AUTO = "auto"
    BOOLEAN = "boolean"
    LINEAR = "linear"
    FACTORS = "factors"


def _count(text: str, least: int = 1) -> Any:
    return typer.Option(metavar="N", min=least, help=text, show_default=False)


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
            help="Where to write features.csv and memberships.csv. [default: FILE-factorized]",
        ),
    ] = None,
    max_components: Annotated[int | None, _count("The most features to allow.")] = None,
    chains: Annotated[int | None, _count("How many chains to run.")] = None,
    warmup: Annotated[int | None, _count("How many sweeps to discard.", least=0)] = None,
    draws: Annotated[int | None, _count("How many sweeps to keep.", least=8)] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="The seed.")] = 0,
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
    from betabern.present.export import check_destination
    from betabern.readers.measurements import read_matrix

    folder = out or Path(_stem(source.paths[0]) + "-factorized")
    _check_folder(folder)
    files = {what: str(folder / f"{what}.csv") for what in ("features", "memberships")}
    if folder.is_dir():
        for path in files.values():
            check_destination(path, source.paths)
    check_plot(plot, source.paths)
    data = read_matrix(
        source.paths, as_presences=model is Model.BOOLEAN, decimal=decimal, **source.options
    )
    if model is Model.AUTO:
        model = Model.BOOLEAN if data.is_binary else Model.LINEAR
    settings = {
        "max_components": max_components,
        "n_chains": chains,
        "n_warmup": warmup,
        "n_draws": draws,
        "random_state": seed,
    }
    estimator, codes = _fit(model, data.values, settings)

    from betabern.latent.summary import Factorization

    result = Factorization(estimator, codes, data.columns, data.notes, files)
    with saving_plot(plot, lambda ax: plots.components(estimator, data.columns, ax=ax)):
        _write(result, data.labels, folder)
    show(result, as_json)


def _stem(name: str) -> str:
    """A file's name without its extension, its compression or any wildcard."""
    stem = Path(re.sub(r"\.(gz|bz2|xz)$", "", name)).stem
    return re.sub(r"[*?\[\]]", "", stem).strip("-") or "data"


def _check_folder(folder: Path) -> None:
    if not (folder.is_dir() or (folder.parent.is_dir() and not folder.exists())):
        raise InputError(
            f"Cannot write into {folder}. Give --out a folder, or a new name within one."
        )


def _fit(model: Model, values: Any, settings: dict[str, int | None]) -> tuple[Any, Any]:
    """The fitted estimator, and each row's codes."""
    from sklearn.exceptions import ConvergenceWarning

    from betabern import latent

    if values.shape[0] < 2 or not values.shape[1]:
        raise InputError(
            f"The data have {counted(values.shape[0], 'row')} and "
            f"{counted(values.shape[1], 'column')}, but features are what rows share. "
            "Give at least 2 rows and a column."
        )
    if model is Model.BOOLEAN:
        kind: Any = latent.BooleanIBP
    else:
        kind = (
            latent.LinearGaussianIBP if model is Model.LINEAR else latent.BetaProcessFactorAnalysis
        )
        values = _dense(values)
    estimator = kind(**{name: value for name, value in settings.items() if value is not None})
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
