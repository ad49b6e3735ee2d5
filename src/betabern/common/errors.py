"""The error for bad input."""

from betabern.common.spelling import spelled


class InputError(ValueError):
    """Input that cannot be used. The message names the value, the rule and the remedy."""

    def __str__(self) -> str:
        return spelled(super().__str__())
