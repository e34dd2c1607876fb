"""Least squares with tests that hold for few clusters: the CR2 variance with Bell and McCaffrey's
degrees of freedom.
"""

from collections.abc import Sequence

import numpy as np

from advisee.numerics.arrays import Floats, Ints, renumber
from advisee.numerics.testing import t_row

_EXACT = 1e-9


class ClusteredFit:
    """`y` on the columns of `x`. A row may stand for several trials: give their mean as `y` and their number as
    `weights`.
    """

    def __init__(self, x: Floats, y: Floats, clusters: Sequence[Ints], weights: Floats | None = None) -> None:
        root = np.ones(len(y)) if weights is None else np.sqrt(weights)
        x, y = x * root[:, None], y * root
        sizes, axes = np.linalg.eigh(x.T @ x)
        known = sizes > _EXACT * max(sizes.max(), _EXACT)
        self._unknown, self._whiten = axes[:, ~known], axes[:, known] / np.sqrt(sizes[known])
        self._basis = np.asfortranarray(x @ self._whiten)
        self._fitted = self._basis.T @ y
        self._residuals = y - self._basis @ self._fitted
        self._scale = float(np.abs(y).max(initial=0))
        self._clusters = [self._summarise(cluster) for cluster in clusters]

    def _summarise(self, cluster: Ints) -> tuple[Floats, Floats, Floats]:
        """Each cluster's score, and the eigenvalues and eigenvectors of its leverage."""
        cluster, size = renumber(cluster, int(cluster.max()) + 1)
        columns, width = self._basis.T, self._basis.shape[1]
        leverage = np.empty((size, width, width))
        for i, j in zip(*np.triu_indices(width), strict=True):
            leverage[:, i, j] = leverage[:, j, i] = np.bincount(cluster, columns[i] * columns[j])
        scores = np.column_stack([np.bincount(cluster, column * self._residuals) for column in columns])
        return scores, *np.linalg.eigh(leverage)

    def test(self, contrast: Sequence[float] | Floats) -> dict:
        """A weighted sum of the coefficients with its test, or a `note` on why there is none."""
        contrast = np.asarray(contrast, float)
        if np.abs(contrast @ self._unknown).max(initial=0) > 1e-6:
            return {"note": "it does not vary"}
        direction = contrast @ self._whiten
        estimate, parts = float(direction @ self._fitted), []
        for scores, leverages, axes in self._clusters:
            along, alone = direction @ axes, leverages > 1 - _EXACT
            if len(scores) < 2 or (np.abs(along[alone]) > 1e-6 * np.linalg.norm(direction)).any():
                return {"estimate": estimate, "note": "it rests on one person or one item"}
            along = along / np.sqrt(np.where(alone, np.inf, 1 - leverages))
            adjusted, spilled = ((axes @ (along * factor)[:, :, None])[:, :, 0] for factor in (1, leverages))
            own, back = (along**2 * leverages).sum(axis=1), (spilled**2).sum(axis=1)
            df = (own - back).sum() ** 2 / ((own**2 - 2 * own * back).sum() + ((spilled.T @ spilled) ** 2).sum())
            parts.append((float(((adjusted * scores).sum(axis=1) ** 2).sum()), float(df)))
        variance, df = parts[0]
        if len(parts) == 2:
            # Each way of clustering counts the trials' own noise, so it comes off once.
            noise = float(((self._basis @ direction * self._residuals) ** 2).sum())
            variance = max(parts[0][0] + parts[1][0] - noise, parts[0][0], parts[1][0])
            df = max(
                min(parts)[1] if not variance else variance**2 / sum(v * v / d for v, d in parts),
                min(d for _, d in parts),
            )
        if np.sqrt(variance) <= 1e-10 * self._scale * np.linalg.norm(direction):
            return {"estimate": estimate, "note": "everyone gave the same result"}
        return t_row(estimate, float(np.sqrt(variance)), df)
