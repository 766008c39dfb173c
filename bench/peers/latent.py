"""scikit-learn's mixtures, k-means, factor analysis and PCA, with default settings."""

import warnings
from collections.abc import Callable

import numpy as np
from harness import Array, Results, timed
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA, FactorAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

warnings.simplefilter("ignore", ConvergenceWarning)


def em_iterations(x: Array, means: Array, steps: int, family: str) -> Results:
    """Run EM from equal weights and unit covariances, with no clustering first."""
    k, m = means.shape
    precisions = {"full": np.tile(np.eye(m), (k, 1, 1)), "tied": np.eye(m), "diag": np.ones((k, m))}
    model = GaussianMixture(
        k,
        covariance_type=family,
        tol=0,
        reg_covar=0,
        max_iter=steps,
        weights_init=np.full(k, 1 / k),
        means_init=means,
        precisions_init=precisions[family],
    )
    timed(lambda: model.fit(x))
    return {"score": model.score(x)}


def mixture(x: Array, k: int) -> Results:
    model = timed(lambda: GaussianMixture(k, random_state=0).fit(x))
    return {"score": model.score(x)}


def k_means(x: Array, k: int) -> Results:
    model = timed(lambda: KMeans(k, random_state=0).fit(x))
    return {"score": -model.inertia_ / len(x)}


def factor_analysis(x: Array, k: int) -> Results:
    model = timed(lambda: FactorAnalysis(k).fit(x))
    return {"score": model.score(x)}


def pca(x: Array, k: int) -> Results:
    model = timed(lambda: PCA(k, random_state=0).fit(x))
    return {"variances": model.explained_variance_}


def select(x: Array, k: int) -> Results:
    def least() -> float:
        return min(
            float(GaussianMixture(size, covariance_type=family, random_state=0).fit(x).bic(x))
            for family in ("full", "tied", "diag", "spherical")
            for size in range(1, k + 1)
        )

    return {"bic": timed(least)}


def use(x: Array, k: int, name: str) -> Results:
    """Time one method of a model that was fitted to a few rows."""
    few = x[:500]
    gmm = GaussianMixture(k, random_state=0).fit(few)
    kmeans = KMeans(k, random_state=0).fit(few)
    factors = FactorAnalysis(k, max_iter=5).fit(few)
    axes = PCA(k).fit(few)
    work: dict[str, Callable[[], object]] = {
        "Mixture score": lambda: gmm.score(x),
        "Mixture predict": lambda: gmm.predict(x),
        "Mixture responsibilities": lambda: gmm.predict_proba(x),
        "Mixture sample": lambda: gmm.sample(len(x)),
        "k-means predict": lambda: kmeans.predict(x),
        "Factor scores": lambda: factors.transform(x),
        "PCA scores": lambda: axes.transform(x),
    }
    timed(work[name])
    return {}
