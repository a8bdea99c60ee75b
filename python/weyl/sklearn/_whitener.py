"""Whitening as a transformer."""

from typing import Any, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    OneToOneFeatureMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_is_fitted, validate_data

from weyl._whiten import whiten
from weyl.sklearn._warnings import warn, warn_of_notes

# The C library finds what is not finite, in a pass that it makes anyway.
CHECKS = {"dtype": [np.float64, np.float32], "ensure_all_finite": False}


class Whitener(TransformerMixin, BaseEstimator):
    """Makes the columns uncorrelated, with variance 1.

    The parameters are those of `weyl.whiten`, with `n_components` for its `components`.

    Attributes
    ----------
    result_ : weyl.Whitened
        Everything that was found, with `save`.
    rank_ : int
    mean_ : array of shape (n_features_in_,)
    components_ : array of shape (output columns, n_features_in_)
    """

    def __init__(
        self,
        method: str = "zca",
        *,
        n_components: int | None = None,
        ridge: float | str = 0,
        center: bool = True,
        divisor: str | int = "n-1",
        threads: int | None = None,
    ) -> None:
        self.method = method
        self.n_components = n_components
        self.ridge = ridge
        self.center = center
        self.divisor = divisor
        self.threads = threads

    def fit(self, X: Any, y: object = None) -> Self:
        """Finds the whitening matrix of `X`. `y` is ignored."""
        X = validate_data(self, X, ensure_min_samples=2, **CHECKS)
        options = self.get_params()
        options["components"] = options.pop("n_components")
        self.result_ = result = whiten(X, **options)
        result._inputs = ()  # An estimator does not keep its training data.
        if hasattr(self, "feature_names_in_"):
            result.col_names = self.feature_names_in_.tolist()
        if not self.ridge and result.rank < (self.n_components or result.cols):
            warn(f"The {result.cols} columns have only {result.rank} directions to whiten.")
        else:
            warn_of_notes(result.notes)
        self.rank_, self.mean_, self.components_ = result.rank, result.mean, result.matrix.T
        self._n_features_out = result.components
        return self

    def transform(self, X: Any) -> Any:
        """The rows of `X`, whitened."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, **CHECKS)
        return self.result_.transform(X, threads=self.threads)

    def inverse_transform(self, X: Any) -> Any:
        """White rows, taken back to the input's units."""
        check_is_fitted(self)
        return self.result_.inverse_transform(np.asarray(X), threads=self.threads)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The input's names, except that the PCA methods number their components."""
        check_is_fitted(self)
        numbered = self.result_.method.startswith("pca")
        mixin = ClassNamePrefixFeaturesOutMixin if numbered else OneToOneFeatureMixin
        return mixin.get_feature_names_out(self, input_features)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
