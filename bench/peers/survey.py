"""Vectorised NumPy twins of the surveyed methods.

Samples lie along the last axis, and the small matrices of each sample are
factorised with loops over their entries. That is several times faster than
numpy.linalg on a stack of matrices.
"""

import itertools
from collections.abc import Callable

import numpy as np
from harness import Array, Results, timed
from scipy.optimize import minimize
from scipy.special import erfcx

STARTING_NOISE = 0.1
FLOOR = 1e-4


def whiten(x: Array) -> tuple[Array, Array]:
    """Return the whitened samples as columns, and the map back."""
    centred = (x - x.mean(axis=0)).T
    back = np.linalg.cholesky(centred @ centred.T / len(x)).astype(np.float64)
    return np.linalg.inv(back) @ centred, back


def mixing(fit: Callable[[Array, Array, int], Array], x: Array, start: Array, updates: int) -> Results:
    """Time a fit of the mixing matrix in whitened coordinates."""

    def work() -> Array:
        z, back = whiten(x)
        return back @ fit(z, np.linalg.inv(back) @ start, updates)

    return {"directions": timed(work)}


def maximise(cross: Array, second: Array) -> tuple[Array, Array]:
    """The M step: the mixing matrix and the noise covariance."""
    a = cross @ np.linalg.inv(second)
    values, vectors = np.linalg.eigh(np.eye(len(a)) - a @ cross.T)
    return a, (vectors * np.maximum(values, FLOOR)) @ vectors.T


def eliminate(s: Array, b: Array) -> Array:
    """Replace b by inv(L) b, where s = L L' for each sample, and return ln|s|."""
    det = np.ones(s.shape[-1])
    for p in range(len(s)):
        det *= s[p, p]
        scale = 1 / np.sqrt(s[p, p])
        s[p, p + 1 :] *= scale
        b[p] *= scale
        for i in range(p + 1, len(s)):
            s[i, i:] -= s[p, i:] * s[p, i]
            b[i] -= b[p] * s[p, i]
    return np.log(det)


def fit_attias(z: Array, a: Array, updates: int) -> Array:
    (m, n), d = z.shape, a.shape[1]
    rows, cols = np.triu_indices(m + 1)
    padded = np.vstack([np.ones(n), z])
    features, twice = padded[rows] * padded[cols], np.where(rows == cols, 1.0, 2.0)
    states = np.array(list(itertools.product(range(3), repeat=d)))
    chosen, source = np.eye(3)[states], np.arange(d)
    weights, means, variances = (np.tile(v, (d, 1)) for v in ([0.3, 0.4, 0.3], [-0.1, 0.0, 0.1], [0.1, 0.7, 2.2]))
    noise = STARTING_NOISE * np.eye(m)
    for _ in range(updates):
        mu, nu = means[source, states], variances[source, states]
        scaled = a * nu[:, None, :]
        cov = scaled @ a.T + noise
        # Each state's residual and posterior mean are linear in (1, z).
        residual = np.concatenate([-(mu @ a.T)[:, :, None], np.broadcast_to(np.eye(m), cov.shape)], axis=2)
        precision = np.linalg.inv(cov)
        coef = -0.5 * (residual.mT @ precision @ residual)[:, rows, cols] * twice
        coef[:, 0] += np.log(weights[source, states]).sum(axis=1) - 0.5 * np.linalg.slogdet(cov)[1]
        share = coef @ features
        share -= share.max(axis=0)
        np.exp(np.maximum(share, -300, out=share), out=share)  # subnormal numbers are slow
        sums = np.empty((len(states), m + 1, m + 1))
        sums[:, rows, cols] = sums[:, cols, rows] = share @ (features / share.sum(axis=0)).T / n
        gain = scaled.mT @ precision
        maps = gain @ residual
        maps[:, :, 0] += mu
        first = sums @ maps.mT
        second = maps @ first + sums[:, :1, :1] * (nu[:, :, None] * np.eye(d) - gain @ scaled)
        weights = np.einsum("q,qik->ik", sums[:, 0, 0], chosen)
        means = np.einsum("qi,qik->ik", first[:, 0], chosen) / weights
        variances = np.maximum(np.einsum("qii,qik->ik", second, chosen) / weights - means**2, FLOOR)
        a, noise = maximise(first[:, 1:].sum(axis=0), second.sum(axis=0))
    return a


def fit_lewicki(z: Array, a: Array, updates: int) -> Array:
    (m, n), d = z.shape, a.shape[1]
    subsets, sample = np.array(list(itertools.combinations(range(d), m))), np.arange(n)
    for left in range(updates, 0, -1):
        inverses = np.linalg.inv(a[:, subsets].transpose(1, 0, 2))
        candidates = (inverses.reshape(-1, m) @ z).reshape(-1, m, n)
        best = np.abs(candidates).sum(axis=1).argmin(axis=0)
        s = np.zeros((d, n))
        for j in range(m):
            s.ravel()[subsets[:, j].take(best) * n + sample] = candidates.take((best * m + j) * n + sample)
        a = a + 0.1 * min(1, 2 * left / updates) * a @ (np.tanh(10 * s) @ s.T / n - np.eye(d))
    return a


def fit_girolami(z: Array, a: Array, updates: int) -> Array:
    (m, n), d = z.shape, a.shape[1]
    widths, noise, b = np.ones((d, n)), STARTING_NOISE * np.eye(m), np.empty((m, d + 1, n))
    for _ in range(updates):
        cov = ((a[:, None] * a).reshape(-1, d) @ widths + noise.reshape(-1, 1)).reshape(m, m, n)
        np.multiply(a[:, :, None], widths, out=b[:, :d])
        b[:, d] = z
        eliminate(cov, b)
        mean = np.einsum("kit,kt->it", b[:, :d], b[:, d])
        second = mean @ mean.T + np.diag(widths.sum(axis=1)) - sum(row[:d] @ row[:d].T for row in b)
        widths = np.sqrt(mean * mean + widths - np.einsum("kit,kit->it", b[:, :d], b[:, :d]))
        a, noise = maximise(z @ mean.T / n, second / n)
    return a


def laplace_moments(mu: Array, tau: float, variance: bool) -> tuple[Array, Array]:
    """The slope of ln Z for a Laplace source seen through noise, and if asked its curvature."""
    sigma = np.sqrt(tau)
    score = np.clip(mu / (sigma * np.sqrt(2)), -25, 25)  # erfcx overflows beyond, where the slope is ±1
    right, left = erfcx(sigma / np.sqrt(2) - score), erfcx(sigma / np.sqrt(2) + score)
    total = right + left
    slope = (left - right) / total
    return slope, slope * slope - 1 + 2 / (sigma * np.sqrt(np.pi / 2) * total) if variance else slope


def fit_mean_field(z: Array, a: Array, updates: int) -> Array:
    (m, n), d = z.shape, a.shape[1]
    mean, sites, noise = np.zeros((d, n)), np.empty((d, n)), STARTING_NOISE * np.eye(m)
    for update in range(updates):
        reader = np.linalg.solve(noise, a).T
        coupling = reader @ a
        tau = 1 / np.diag(coupling)
        field, others = tau[:, None] * reader @ z, np.eye(d) - tau[:, None] * coupling
        for left in reversed(range(5 if update else 100)):
            for i in range(d):
                mu = field[i] + others[i] @ mean
                slope, curvature = laplace_moments(mu, tau[i], left == 0)
                mean[i] = mu + tau[i] * slope
                if left == 0:
                    sites[i] = 1 / np.maximum(curvature / (1 - tau[i] * curvature), 1 / 2000)
        cov = ((a[:, None] * a).reshape(-1, d) @ sites + noise.reshape(-1, 1)).reshape(m, m, n)
        b = a[:, :, None] * sites
        eliminate(cov, b)
        second = mean @ mean.T + np.diag(sites.sum(axis=1)) - sum(row @ row.T for row in b)
        a, noise = maximise(z @ mean.T / n, second / n)
    return a


def fit_teh(z: Array, w: Array) -> Array:
    updates, batch, leaps, step = 2000, 128, 30, 0.1
    rng, velocity = np.random.default_rng(0), np.zeros_like(w)

    def pull(x: Array) -> Array:
        u = w @ x
        return u / (0.5 + 0.25 * u * u)

    def total_energy(x: Array, momentum: Array) -> Array:
        return np.asarray(2 * np.log1p(0.5 * (w @ x) ** 2).sum(axis=0) + 0.5 * (momentum * momentum).sum(axis=0))

    for update in range(updates):
        data = z[:, rng.integers(z.shape[1], size=batch)]
        x, momentum, steps = data.copy(), rng.standard_normal(data.shape), step * rng.uniform(0.8, 1.2, batch)
        before = total_energy(x, momentum)
        momentum -= 0.5 * steps * (w.T @ pull(x))
        for _ in range(leaps):
            x += steps * momentum
            momentum -= steps * (w.T @ pull(x))
        momentum += 0.5 * steps * (w.T @ pull(x))
        accepted = before - total_energy(x, momentum) + rng.standard_exponential(batch) > 0
        x = np.where(accepted, x, data)
        step *= 1.02 if accepted.mean() > 0.9 else 0.98
        velocity = 0.9 * velocity + 0.05 * (1 - update / updates) * (pull(x) @ x.T - pull(data) @ data.T) / batch
        w = w + velocity
    return w


def fit_shriki(z: Array, w: Array) -> Array:
    (d, m), n = w.shape, z.shape[1]

    def loss(flat: Array) -> tuple[float, Array]:
        w = flat.reshape(d, m)
        e = np.exp(-w @ z)
        y = 1 / (1 + e)
        squares = (e * y * y) ** 2
        table = (w.T[:, None] * w.T).reshape(-1, d)
        root = np.repeat(np.eye(m)[:, :, None], n, axis=2)
        log_det = eliminate((table @ squares).reshape(m, m, n), root)
        inverse = np.einsum("kit,kjt->ijt", root, root).reshape(-1, n)
        gradient = np.einsum("ik,ikj->ij", w, (squares @ inverse.T).reshape(d, m, m))
        gradient += (squares * (table.T @ inverse) * (1 - 2 * y)) @ z.T
        return -0.5 * float(log_det.mean()), -gradient.ravel() / n

    result = minimize(loss, w.ravel(), jac=True, method="L-BFGS-B", options={"ftol": 1e-9})
    return np.asarray(result.x, dtype=np.float64).reshape(d, m)


def attias(x: Array, start: Array, updates: int) -> Results:
    return mixing(fit_attias, x, start, updates)


def lewicki(x: Array, start: Array, updates: int) -> Results:
    return mixing(fit_lewicki, x, start, updates)


def girolami(x: Array, start: Array, updates: int) -> Results:
    return mixing(fit_girolami, x, start, updates)


def mean_field(x: Array, start: Array, updates: int) -> Results:
    return mixing(fit_mean_field, x, start, updates)


def filters(fit: Callable[[Array, Array], Array], x: Array, start: Array) -> Results:
    """Time a fit of the filters in whitened coordinates."""

    def work() -> Array:
        z, back = whiten(x)
        return np.linalg.inv(back).T @ fit(z, start.T @ back).T

    return {"directions": timed(work)}


def shriki(x: Array, start: Array, updates: int) -> Results:
    """Climb to convergence, however many updates that takes."""
    return filters(fit_shriki, x, start)


def teh(x: Array, start: Array, updates: int) -> Results:
    """Follow the default schedule."""
    return filters(fit_teh, x, start)
