"""The cleaned covariance as a covariance estimator."""

from typing import Any, Self

import numpy as np
from sklearn.covariance import EmpiricalCovariance
from sklearn.utils.validation import validate_data

from weyl._covariance import covariance
from weyl.sklearn._warnings import warn_of_notes
from weyl.sklearn._whitener import CHECKS


class Covariance(EmpiricalCovariance):
    """`weyl.covariance`, for use wherever `sklearn.covariance.LedoitWolf` fits.

    `fit` accepts NaN for gaps. `score`, `mahalanobis` and `error_norm` are scikit-learn's.

    Attributes
    ----------
    result_ : weyl.CleanedCovariance
        Everything that was found, with `save` and `report`.
    location_ : array of shape (n_features_in_,)
    covariance_, precision_ : arrays of shape (n_features_in_, n_features_in_)
    """

    def __init__(
        self,
        *,
        store_precision: bool = True,
        assume_centered: bool = False,
        threads: int | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__(store_precision=store_precision, assume_centered=assume_centered)
        self.threads = threads
        self.seed = seed

    def fit(self, X: Any, y: object = None) -> Self:
        """Estimates the covariance of the columns of `X`. `y` is ignored."""
        X = validate_data(self, X, ensure_min_samples=3, **CHECKS)
        if X.shape[0] == X.shape[1] and np.allclose(X, X.T):
            X = np.roll(X, 1, axis=0)  # It is a table here, even if it looks like a covariance.
        self.result_ = result = covariance(
            X, center=not self.assume_centered, threads=self.threads, seed=self.seed
        )
        warn_of_notes(result.notes)
        if hasattr(self, "feature_names_in_"):
            result.col_names = self.feature_names_in_.tolist()
        self.location_, self.covariance_ = np.array(result.mean), np.array(result.covariance)
        self.precision_ = np.array(result.precision) if self.store_precision else None
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
