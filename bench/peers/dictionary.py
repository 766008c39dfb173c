"""Dictionary learning by scikit-learn."""

from harness import Array, Results, timed
from sklearn.decomposition import MiniBatchDictionaryLearning


def learn(x: Array, atoms: int) -> Results:
    """Default settings, apart from the seed."""
    model = timed(lambda: MiniBatchDictionaryLearning(atoms, random_state=0).fit(x))
    return {"directions": model.components_.T}
