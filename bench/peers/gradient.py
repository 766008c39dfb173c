"""The score and gradient of p_A and p_W in NumPy, as fast as we can make them.

Samples are taken in blocks that stay in cache, held column-wise, and worked on in
place. The best block size is found by trial, outside the timing.
"""

import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from harness import Array, Results, timed
from threadpoolctl import threadpool_limits

LOG_2PI = np.log(2 * np.pi)
Sums = tuple[float, Array]


@dataclass
class Problem:
    """Data, a prior with its components listed, and how to divide the work."""

    x: Array
    weights: Array
    variances: Array
    log_rho: Array  # K
    diagonals: Array  # K x D
    block: int = 0
    pool: ThreadPoolExecutor | None = None
    threads: int = 1

    def total(self, part: Callable[[Array], Sums]) -> Sums:
        """Return the mean over the samples of what part sums."""
        if self.pool is None:
            score, sums = part(self.x)
        else:
            parts = list(self.pool.map(part, np.array_split(self.x, self.threads)))
            score, sums = sum(p[0] for p in parts), np.sum([p[1] for p in parts], axis=0)
        return score / len(self.x), sums / len(self.x)


def mixture_sums(coef: Array, block: int, x: Array) -> Sums:
    """Return the log-likelihood and the feature sums: two matrix products for each block."""
    m = x.shape[1]
    score, sums = 0.0, np.zeros_like(coef)
    logits = features = np.empty((0, 0))
    for start in range(0, len(x), block):
        columns = np.ascontiguousarray(x[start : start + block].T)
        if columns.shape[1] != logits.shape[1]:
            logits = np.empty((len(coef), columns.shape[1]))
            features = np.empty((coef.shape[1], columns.shape[1]))
        features[0], row = 1, 1
        for i in range(m):
            np.multiply(columns[i:], columns[i], out=features[row : row + m - i])
            row += m - i
        np.matmul(coef, features, out=logits)
        top = logits.max(axis=0)
        logits -= top
        np.exp(logits, out=logits)
        total = logits.sum(axis=0)
        features *= 1 / total
        sums += logits @ features.T
        score += top.sum() + np.log(total, out=total).sum()
    return score, sums


def ml(p: Problem, a: Array) -> Sums:
    """Return p_A's score and its gradient in A."""
    m = len(a)
    i, j = np.triu_indices(m)
    scaled = a * p.diagonals[:, None, :]
    cov = scaled @ a.T
    precision = np.linalg.inv(cov)
    coef = np.empty((len(cov), 1 + len(i)))
    coef[:, 0] = p.log_rho - 0.5 * (np.linalg.slogdet(cov)[1] + m * LOG_2PI)
    coef[:, 1:] = precision[:, i, j] * np.where(i == j, -0.5, -1.0)
    score, sums = p.total(partial(mixture_sums, coef, p.block))
    scatter = np.empty_like(cov)
    scatter[:, i, j] = scatter[:, j, i] = sums[:, 1:]
    slope = precision @ scatter @ precision - sums[:, :1, None] * precision
    return score, (slope @ scaled).sum(axis=0)


def filter_sums(p: Problem, w: Array, x: Array) -> Sums:
    """Return the sum of ln p_s(Wx) and its gradient, one source at a time.

    The narrow component is taken relative to the wide one, so a source costs one exp,
    and a sample one log.
    """
    narrow, wide = 1 / p.variances
    logs = np.log(p.weights) - 0.5 * (np.log(p.variances) + LOG_2PI)
    odds = np.exp(logs[1] - logs[0])
    score, slope = len(x) * len(w) * logs[0], np.zeros_like(w)
    for start in range(0, len(x), p.block):
        rows = x[start : start + p.block]
        y = w @ rows.T
        e = np.square(y)
        score -= 0.5 * wide * e.sum()
        e *= -0.5 * (narrow - wide)
        np.maximum(e, -700, out=e)  # exp is slow where it underflows
        np.exp(e, out=e)
        e += odds
        score += np.log(e.prod(axis=0)).sum()
        np.divide(odds * (narrow - wide), e, out=e)
        e -= narrow
        e *= y
        slope += e @ rows
    return score, slope


def ebm(p: Problem, a: Array) -> Sums:
    """Return p_W's score and its gradient in W, the transpose of a."""
    w = np.ascontiguousarray(a.T)
    d, m = w.shape
    score, slope = p.total(partial(filter_sums, p, w))
    scaled = w / p.diagonals[:, :, None]
    precision = a @ scaled
    log_dets = np.linalg.slogdet(precision)[1] + np.log(p.diagonals).sum(axis=1)
    masses = np.exp(p.log_rho - 0.5 * (log_dets + (d - m) * LOG_2PI))
    z = masses.sum()
    pull = np.tensordot(masses / z, scaled @ np.linalg.inv(precision), axes=1)
    return score - np.log(z), slope + pull


def evaluate(model: str, threads: int, **arrays: Array) -> Results:
    """Time one evaluation of the model, given the arrays x, a, weights and variances."""
    x, a, weights, variances = (arrays[name] for name in ("x", "a", "weights", "variances"))
    choices = np.indices([len(weights)] * a.shape[1]).reshape(a.shape[1], -1).T
    p = Problem(x, weights, variances, np.log(weights)[choices].sum(axis=1), variances[choices])
    run = {"ML": ml, "EBM": ebm}[model]
    # More threads inside the small matrix products only slow them down.
    with ThreadPoolExecutor(threads) as pool, threadpool_limits(1):
        p = replace(p, pool=pool if threads > 1 else None, threads=threads)

        def trial(block: int) -> float:
            short = replace(p, x=x[:65536], block=block)
            return min(timeit.repeat(lambda: run(short, a), number=1, repeat=2))

        p.block = min((256, 512, 1024, 2048, 4096, 8192, 16384), key=trial)
        score, gradient = timed(lambda: run(p, a))
    return {"score": score, "gradient": gradient}
