"""Dictionary learning by scikit-learn."""

from harness import Array, Results, timed
from sklearn.decomposition import MiniBatchDictionaryLearning


def learn(x: Array, atoms: int) -> Results:
    """The default penalty of 1 is too strong for data of this scale, and finds nothing."""
    model = timed(lambda: MiniBatchDictionaryLearning(atoms, alpha=0.3, random_state=0).fit(x))
    return {"directions": model.components_.T}
