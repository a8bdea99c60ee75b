"""Principal components as a transformer."""

from numbers import Integral
from typing import Any, Self

import numpy as np
import sklearn.decomposition
from sklearn.utils.validation import check_is_fitted, validate_data

from weyl._arrays import FLOAT32, FLOAT64, Array, is_sparse
from weyl._denoise import Denoised, denoise
from weyl.sklearn._warnings import warn_of_fit

FIRST_COUNT = 16  # Of the search for a share of the variance. Fewer would cost hardly less.


class PCA(sklearn.decomposition.PCA):
    """scikit-learn's PCA, which also finds the number of components and takes NaN.

    The parameters, attributes and methods are scikit-learn's, with these differences.
    `n_components=None` keeps the components that stand out from the noise, and at least one. If
    that noise is unequal or correlated, they are weighted by it as in `weyl.denoise`.
    `svd_solver="full"` selects LAPACK's SVD, and any other value lets weyl choose a solver. None of
    those is randomised, so the parameters that tune scikit-learn's have no effect.

    Attributes
    ----------
    result_ : weyl.Denoised or None
        The fit, with `diagnose`, `report` and `save`. None for no components, or as many as rows,
        of which the last is arbitrary: scikit-learn computes those.
    """

    result_: Denoised | None

    def _validated(self, X: Any, *, reset: bool) -> Any:
        # The library finds infinity on its first pass, which saves one here.
        checks = {"accept_sparse": ["csr", "csc"], "ensure_all_finite": False}
        if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype in (FLOAT64, FLOAT32):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(self, X, dtype=[np.float64, np.float32], reset=reset, **checks)

    def _truncated(self, X: Any, rank: int) -> Denoised:
        solver = "exact" if self.svd_solver == "full" else "auto"
        sigma = 0 if min(X.shape[0] - 1, X.shape[1]) < 2 else None
        result: Denoised = denoise(
            X, rank=rank, rule="hard", center=True, solver=solver, sigma=sigma
        )
        return result

    def _found(self, X: Any, most: int) -> tuple[Denoised, int]:
        if most < 2:
            return self._truncated(X, most), most
        result = denoise(X, center=True)
        warn_of_fit(result)
        useful = result.useful_rank
        count = min(max(result.rank if useful is None else useful, 1), most)
        weighted = result.fit == "good" and result.noise != "white" and result.rank == count
        return result if weighted else self._truncated(X, count), count

    def _count_for_share(self, X: Any, most: int) -> int:
        count = min(FIRST_COUNT, most)
        while True:
            shares = np.cumsum(self._truncated(X, count)._field("explained_variance_ratio"))
            if shares[-1] > self.n_components or count == most:
                return min(int(np.searchsorted(shares, self.n_components, side="right")) + 1, most)
            count = min(4 * count, most)

    def _scikit_learns(self, X: Any) -> Any:
        dense = X.toarray() if is_sparse(X) else X
        return sklearn.decomposition.PCA(self.n_components, svd_solver="full").fit(dense)

    def _fit_validated(self, X: Any) -> None:
        rows, cols = X.shape
        most = min(rows - 1, cols)
        asked = self.n_components
        if most == 0 or (isinstance(asked, Integral) and not 0 < int(asked) <= most):
            fitted = vars(self._scikit_learns(X))
            self.__dict__.update({k: v for k, v in fitted.items() if k.endswith("_")}, result_=None)
            return
        if asked is None:
            result, count = self._found(X, most)
        else:
            if asked == "mle":
                asked = self._scikit_learns(X).n_components_
            count = int(asked) if isinstance(asked, Integral) else self._count_for_share(X, most)
            result = self._truncated(X, count)
        result._inputs = ()  # An estimator does not keep its training data.
        result._average_empty_lines()
        if hasattr(self, "feature_names_in_"):
            result.col_names = self.feature_names_in_.tolist()
        variances = result._field("explained_variance")
        shares = result._field("explained_variance_ratio")
        total = variances.sum() / shares.sum() if shares.any() else 0
        left = min(rows, cols) - count
        self.result_ = result
        self.n_samples_, self.n_components_ = rows, count
        self.components_ = np.array(result.vt)
        self.mean_ = np.array(result.mean)
        self.singular_values_ = np.array(result.s)
        self.explained_variance_ = variances.astype(X.dtype)
        self.explained_variance_ratio_ = shares.astype(X.dtype)
        self.noise_variance_ = X.dtype.type(max(total - variances.sum(), 0) / left if left else 0)

    def fit(self, X: Any, y: object = None) -> Self:
        """Finds the components of `X`. `y` is ignored."""
        self._validate_params()
        self._fit_validated(self._validated(X, reset=True))
        return self

    def _whitened(self, scores: Array) -> Array:
        if self.whiten:
            scores /= np.maximum(np.sqrt(self.explained_variance_), np.finfo(scores.dtype).eps)
        return scores

    def _scores(self, X: Any) -> Array:
        result = self.result_
        if result is None or (is_sparse(X) and np.isfinite(X.data).all()):
            weights = self.components_.T if result is None else result.projection
            return self._whitened(X @ weights - self.mean_ @ weights)
        return self._whitened(result.scores(X))

    def fit_transform(self, X: Any, y: object = None) -> Any:
        """Finds the components of `X`, and returns its rows' scores."""
        self._validate_params()
        X = self._validated(X, reset=True)
        self._fit_validated(X)
        result = self.result_
        if result is None or result.missing or result.noise != "white":
            return self._scores(X)
        return self._whitened(result.u * result.s)

    def transform(self, X: Any) -> Any:
        """The scores of the rows of `X`. A row with NaN is scored from its other entries."""
        check_is_fitted(self)
        return self._scores(self._validated(X, reset=False))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.array_api_support = False
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        return tags
