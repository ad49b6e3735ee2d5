"""Do as a refusal says."""

from betabern.readers.abundance import read_samples
from betabern.readers.read import read_incidence


def follow(path, doubt, options):
    """The file as it is read with the advice added to the options."""
    advised = dict(options)
    for name, value in doubt.options.items():
        given = advised.get(name, [])
        if isinstance(value, list):
            value = [*([given] if isinstance(given, str) else given), *value]
        else:
            assert not given, "The command would repeat an option."
        advised[name] = value
    read = read_samples if advised.pop("abundance", False) else read_incidence
    return read(path, **advised)
