"""Canonical correlation analysis as a transformer."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from weyl._cca import cca
from weyl._labels import split
from weyl.sklearn._warnings import warn_of_notes
from weyl.sklearn._whitener import CHECKS


def _second_table(y: Any) -> Any:
    return check_array(y, ensure_2d=False, input_name="y", **CHECKS)


def _names(y: Any) -> list[str] | None:
    """As for X, a table has names only if all are strings."""
    names = list(getattr(y, "column_names", getattr(y, "columns", [None])))
    return names if all(isinstance(name, str) for name in names) else None


class CCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Finds the combinations of the columns of X and of y that correlate most.

    The parameters are those of `weyl.cca`, with `n_components` for its `components`. Rows are
    paired by position. As with scikit-learn's own CCA, `transform` and `fit_transform` return the
    scores of both tables when they are given both.

    Attributes
    ----------
    result_ : weyl.CanonicalPairs
        Everything that was found, with the tests and `save`.
    correlations_, x_weights_, y_weights_, x_loadings_, y_loadings_ : arrays
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        ridge: float | str | None = None,
        permutations: int = 0,
        folds: int | None = None,
        bootstrap: int = 0,
        center: bool = True,
        shuffle: str = "auto",
        threads: int | None = None,
        seed: int = 0,
    ) -> None:
        self.n_components = n_components
        self.ridge = ridge
        self.permutations = permutations
        self.folds = folds
        self.bootstrap = bootstrap
        self.center = center
        self.shuffle = shuffle
        self.threads = threads
        self.seed = seed

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Finds the canonical pairs of `X` and `y`. `groups` has a label for each row."""
        if y is None:
            raise ValueError("CCA requires y to be passed, but the target y is None")
        X = validate_data(self, X, ensure_min_samples=2, **CHECKS)
        options = self.get_params()
        options["components"] = options.pop("n_components")
        self.result_ = result = cca(X, _second_table(y), groups=groups, **options)
        warn_of_notes(result.notes)
        result._inputs = ()  # An estimator does not keep its training data.
        if hasattr(self, "feature_names_in_"):
            result.x_names = self.feature_names_in_.tolist()
        if names := _names(y):
            result.y_names = names
        self.correlations_ = result.correlations
        self.x_weights_, self.y_weights_ = result.x_weights, result.y_weights
        self.x_loadings_, self.y_loadings_ = result.x_loadings, result.y_loadings
        self._n_features_out = result.components
        return self

    def _scores(self, X: Any, y: Any) -> Any:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, **CHECKS)
        if y is None:
            return self.result_.transform(X, threads=self.threads)
        named = self.result_.y_names and _names(y)
        y = split(y, "y", self.result_.y_names)[0] if named else _second_table(y)
        return self.result_.transform(X, y, threads=self.threads)

    def transform(self, X: Any, y: Any = None) -> Any:
        """The scores of `X`, or with `y` the scores of both."""
        return self._scores(X, y)

    def fit_transform(self, X: Any, y: Any = None, groups: Any = None) -> Any:
        """Fits, and returns the scores of both tables."""
        return self.fit(X, y, groups).transform(X, y)

    def score(self, X: Any, y: Any) -> float:
        """The mean correlation of the pairs on these rows."""
        first, second = self._scores(X, y)
        complete = ~np.isnan(first[:, 0] + second[:, 0])
        pairs = zip(first[complete].T, second[complete].T, strict=True)
        return float(np.mean([np.corrcoef(a, b)[0, 1] for a, b in pairs]))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
