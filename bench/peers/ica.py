"""Square ICA by scikit-learn's FastICA and by python-picard, at their default settings."""

import warnings

import numpy as np
from harness import Array, Results, timed
from picard import picard as run_picard
from sklearn.decomposition import FastICA


def fastica(x: Array, seed: int) -> Results:
    with warnings.catch_warnings(action="ignore"):  # it warns when it meets its iteration cap
        model = timed(lambda: FastICA(random_state=seed).fit(x))
    return {"mixing": model.mixing_}


def picard(x: Array, seed: int) -> Results:
    channels = np.ascontiguousarray(x.T)
    with warnings.catch_warnings(action="ignore"):
        whitening, rotation, _ = timed(lambda: run_picard(channels, random_state=seed))
    return {"mixing": np.linalg.inv(rotation @ whitening)}
