"""Denoising as a transformer."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from weyl._denoise import denoise
from weyl._matching import matched_covariance
from weyl.sklearn._warnings import warn_of_fit


class Denoiser(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Learns the signal's subspace from noisy rows, and removes the noise from rows like them.

    The parameters are those of `weyl.denoise`. The output has the input's columns. NaN is a
    missing value, which is filled in.

    Attributes
    ----------
    result_ : weyl.Denoised
        Everything that was found, with `scores` and `save`.
    rank_ : int
    sigma_ : float
    components_ : array of shape (rank_, n_features_in_)
    """

    def __init__(
        self,
        *,
        rule: str = "shrink",
        noise: str = "auto",
        sigma: float | None = None,
        rank: int | None = None,
        delta: float = 0.01,
        center: bool = False,
        col_cov: Any = None,
        ordered: str | None = None,
        solver: str = "auto",
        threads: int | None = None,
        seed: int = 0,
    ) -> None:
        self.rule = rule
        self.noise = noise
        self.sigma = sigma
        self.rank = rank
        self.delta = delta
        self.center = center
        self.col_cov = col_cov
        self.ordered = ordered
        self.solver = solver
        self.threads = threads
        self.seed = seed

    def _validated(self, X: Any, **checks: Any) -> Any:
        checks |= {"accept_sparse": ["csr", "csc"], "ensure_all_finite": "allow-nan"}
        return validate_data(self, X, dtype=[np.float64, np.float32], **checks)

    def fit(self, X: Any, y: object = None) -> Self:
        """Finds the rank, the noise level and the components of `X`. `y` is ignored."""
        least = 2 if self.sigma is None and self.rank is None else 1
        X = self._validated(X, ensure_min_samples=least, ensure_min_features=least)
        names = self.feature_names_in_.tolist() if hasattr(self, "feature_names_in_") else None
        options = self.get_params(deep=False)
        if self.col_cov is not None:
            options["col_cov"] = matched_covariance(self.col_cov, "col_cov", names)
        self.result_ = denoise(X, **options)
        self.result_._inputs = ()  # An estimator does not keep its training data.
        self.result_._average_empty_lines()
        self.result_.col_names = names
        if self.rank is None:
            warn_of_fit(self.result_)
        self.rank_ = self.result_.rank
        self.sigma_ = self.result_.sigma
        self.components_ = self.result_.vt
        return self

    def transform(self, X: Any) -> Any:
        """The rows of `X`, cleaned."""
        check_is_fitted(self)
        return self.result_.transform(self._validated(X, reset=False), threads=self.threads)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        return tags
