"""Picard on real EEG."""

import numpy as np
from harness import Array, Results, timed
from picard import picard


def separate(x: Array, ortho: bool) -> Results:
    """Return Picard's unmixing matrix, in the data's own units."""
    channels = np.ascontiguousarray(x.T)
    whitening, rotation, _ = timed(lambda: picard(channels, ortho=ortho, random_state=0))
    return {"w": rotation @ whitening}


def default(x: Array) -> Results:
    """Run Picard with its default settings."""
    return separate(x, ortho=True)


def unconstrained(x: Array) -> Results:
    """Run Picard as Infomax, free to correlate its sources."""
    return separate(x, ortho=False)
