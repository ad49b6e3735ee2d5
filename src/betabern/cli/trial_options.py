"""The options that `rates` and `compare` share."""

from typing import Annotated, Any

import typer


def column(text: str) -> Any:
    """An option that names a column."""
    return typer.Option(metavar="COLUMN", help=text, show_default=False)


Successes = Annotated[str | None, column("The successes, or each trial's 0 or 1.")]
Trials = Annotated[str | None, column("The trials.")]
Failures = Annotated[str | None, column("The failures, in place of --trials.")]
Level = Annotated[float, typer.Option(metavar="P", help="The level of the intervals.")]
LowerIsBetter = Annotated[
    bool, typer.Option("--lower-is-better", help="For rates of errors, churn or harm.")
]
