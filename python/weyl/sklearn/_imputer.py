"""Filling gaps as a transformer."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from weyl._fill import fill
from weyl.sklearn._warnings import warn_of_notes

CHECKS = {"dtype": [np.float64, np.float32], "ensure_all_finite": "allow-nan"}


class Imputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Fills each NaN from the other entries of its row, and leaves those as they are.

    The parameters are those of `weyl.fill`. A row with nothing observed gets the column means, and
    a column that had nothing observed gets the mean of the others' means.

    Attributes
    ----------
    result_ : weyl.Filled
        The model, without the fitted table, with `standard_errors(X)` and `save`.
    statistics_ : array of shape (n_features_in_,)
        The values that an empty row gets.
    """

    def __init__(self, *, threads: int | None = None, seed: int = 0) -> None:
        self.threads = threads
        self.seed = seed

    def fit(self, X: Any, y: object = None) -> Self:
        """Learns how the columns of `X` predict each other. `y` is ignored."""
        self.result_ = fill(validate_data(self, X, **CHECKS), **self.get_params())._for_new_rows
        warn_of_notes(self.result_.notes)
        if hasattr(self, "feature_names_in_"):
            self.result_.col_names = self.feature_names_in_.tolist()
        mean = self.result_.mean
        self.statistics_ = np.where(np.isnan(mean), np.nanmean(mean), mean)
        return self

    def transform(self, X: Any) -> Any:
        """The rows of `X`, filled."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, **CHECKS)
        out = self.result_.transform(X, threads=self.threads)
        np.copyto(out, self.statistics_, where=np.isnan(out))
        return out

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.input_tags.allow_nan = True
        return tags
