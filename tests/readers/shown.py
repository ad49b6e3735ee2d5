"""An `Incidence` in a form that a test can spell out."""


def shown(data):
    """Each unit in order with its sorted features, as in "A: elm oak; B:"."""
    rows = data.matrix.toarray()
    features = [sorted(f for f, on in zip(data.features, row, strict=True) if on) for row in rows]
    return "; ".join(" ".join([f"{u}:", *f]) for u, f in zip(data.units, features, strict=True))
