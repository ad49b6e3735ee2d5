"""The error for bad input."""


class InputError(ValueError):
    """Input that cannot be used. The message names the value, the rule and the remedy."""
