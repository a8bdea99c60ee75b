"""Canonical correlation analysis."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from weyl import _core
from weyl._arrays import Array, is_dask, is_instance, narrowed
from weyl._inputs import Input
from weyl._labels import Labels
from weyl._matching import Table, aligned, one_table, refuse_shared_numbering
from weyl._model import Model
from weyl._run import Progress, split_options

CONFOUNDS = "the confounds"
TABLES = ("X", "Y", CONFOUNDS)


def _table(data: Any, name: str, col_names: list[str] | None = None) -> Table:
    """X, Y or the confounds. These may be booleans, and may hold no text."""
    values, labels = one_table(data, name, col_names, booleans=name == CONFOUNDS)
    if name == CONFOUNDS and labels and labels.rest is not None and not col_names:
        raise ValueError(
            f"the confound {labels.rest.columns[0]!r} is not numbers; code groups with "
            "pandas.get_dummies, and move row labels to the index"
        )
    return values, labels


def matched_tables(
    given: tuple[Any, ...], col_names: tuple[list[str] | None, ...] = (None, None, None)
) -> list[Table | None]:
    """X, Y and the confounds, with their rows in the order of the first that has labels."""
    inputs = zip(given, TABLES, col_names, strict=True)
    tables = {name: _table(data, name, names) for data, name, names in inputs if data is not None}
    refuse_shared_numbering(tables)
    lead, lead_name = None, ""
    for name, table in tables.items():
        _, labels = tables[name] = aligned(table, name, lead, lead_name)
        if labels and (not lead or (labels.has_row_names and not lead.has_row_names)):
            lead, lead_name = labels, name
    return [tables.get(name) for name in TABLES]


def _without_groups(x: Any, y: Any, column: str) -> tuple[Any, Any, Any]:
    """The two tables without the named column, and that column."""
    has = [is_instance(t, "pandas", "DataFrame") and column in t.columns for t in (x, y)]
    if not any(has):
        raise ValueError(
            f"groups is {column!r}, but no pandas DataFrame has that column; pass one value for "
            "each row"
        )
    groups = (x if has[0] else y)[column]
    return x.drop(columns=column) if has[0] else x, y.drop(columns=column) if has[1] else y, groups


def _group_codes(groups: Any, lead: Labels | None) -> Array:
    """One column of numbers, with NaN for a missing label. A Series is matched by its index."""
    if is_instance(groups, "pandas", "Series"):
        codes = groups.factorize()[0]
        series = type(groups)(np.where(codes < 0, np.nan, codes), groups.index)
        return aligned(one_table(series, "groups"), "groups", lead, "the tables")[0]
    labels = np.asarray(groups, dtype=object)
    if labels.ndim == 0 or labels.size != len(labels):
        raise ValueError(f"groups has shape {labels.shape}; it needs one value for each row")
    seen: dict[Any, int] = {}
    numbers = [
        np.nan if label is None or label != label else seen.setdefault(label, len(seen))
        for label in labels.flat
    ]
    return np.array(numbers, float)[:, None]


class CanonicalPairs(Model, kind="cca"):
    """Pairs of combinations of X's and Y's columns, and how far to trust their correlations.

    Vectors have one entry for each pair, and matrices one column. What was not computed is None.
    """

    rows: int
    """The complete rows, which were fitted."""
    incomplete_rows: int | None
    shuffle: str | None
    """How the rows were treated: "shift" for a series, else "rows"."""
    groups: int | None
    """Their number, or 0."""
    cols: int
    x_cols: int
    y_cols: int
    confound_cols: int
    x_rank: int
    y_rank: int
    components: int
    permutations: int
    folds: int
    bootstrap: int
    ridge: float
    solver: str
    correlations: Array
    """Of the scores on the fitted rows. With a ridge they are inflated."""
    held_out_correlations: Array | None
    chance_correlation: float | None
    """An estimate of the first correlation of unrelated tables of this size."""
    wilks: Array | None
    f_values: Array | None
    df1: Array | None
    df2: Array | None
    p_values: Array | None
    """Entry k tests that pair k and all later ones are uncorrelated. For series and groups these
    are the permutation p-values, and the other tests are None."""
    pillai: float | None
    pillai_p_value: float | None
    hotelling: float | None
    hotelling_p_value: float | None
    roy: float | None
    roy_p_value: float | None
    permutation_p_values: Array | None
    stability: Array | None
    """The median absolute correlation of X's scores with those of a resampled fit."""
    x_weights: Array
    y_weights: Array
    x_loadings: Array
    """The correlation of each column of X with X's scores."""
    y_loadings: Array
    x_mean: Array
    y_mean: Array
    confound_mean: Array | None
    x_confound_weights: Array | None
    y_confound_weights: Array | None
    x_names: list[str] | None
    y_names: list[str] | None
    confound_names: list[str] | None

    def _headline(self) -> Sequence[str]:
        found = "held_out_correlations" if self.ridge > 0 else "correlations"
        return ("rows", "x_cols", "y_cols", "ridge", found)

    def _tables(self, data: tuple[Any, ...]) -> list[Table]:
        return [table for table in matched_tables((*data, None, None)[:3]) if table]

    def _without_data(self) -> list[dict[str, Any]]:
        return [{"col_names": self.x_names}, {"col_names": self.y_names}]

    def _attribute(self, name: str) -> Any:
        value = super()._attribute(name)
        if name in ("correlations", "x_mean", "y_mean"):
            return narrowed(value, self.x_weights.dtype)
        return value

    def _scores(self, side: int, table: Table, confounds: Array | None, threads: int | None) -> Any:
        values, labels = table
        out = self._map(f"{'xy'[side]}_scores", values, self.components, threads, confounds)
        return labels.with_new_columns(out, f"{'xy'[side]}_") if labels else out

    def transform(
        self, x: Any = None, y: Any = None, *, confounds: Any = None, threads: int | None = None
    ) -> Any:
        """The scores of rows of X, of Y, or of both as a tuple whose rows are paired.

        A model that was fitted with confounds needs those of these rows too.
        """
        if x is None and y is None:
            raise ValueError("there are no rows to transform; pass x, y or both")
        if any(map(is_dask, (x, y, confounds))):
            from weyl._dask.pairs import lazy_scores

            return lazy_scores(self, (x, y, confounds), threads)
        *sides, last = matched_tables(
            (x, y, confounds), (self.x_names, self.y_names, self.confound_names)
        )
        scores = [
            self._scores(side, table, last[0] if last else None, threads)
            for side, table in enumerate(sides)
            if table
        ]
        return tuple(scores) if len(scores) == 2 else scores[0]


def cca(
    x: Any,
    y: Any,
    *,
    components: int | None = None,
    ridge: float | str | None = None,
    permutations: int = 0,
    confounds: Any = None,
    folds: int | None = None,
    bootstrap: int = 0,
    center: bool = True,
    shuffle: str = "auto",
    groups: Any = None,
    threads: int | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    device: str = "cpu",
) -> CanonicalPairs:
    """Finds the combinations of the columns of `x` and of `y` that correlate most, and tests them.

    Parameters
    ----------
    x, y
        Matrices, DataFrames or Dask arrays with one observation in each row. DataFrames are matched
        by index. Rows with NaN are left out, and get NaN as scores.
    components
        The number of pairs to keep. By default all, or at most 10 with a ridge.
    ridge
        From 0 to 1, or "auto" to choose it by cross-validation. By default 0, or "auto" where the
        columns outnumber the rows.
    permutations
        How many to draw for the stepwise permutation tests.
    confounds
        Columns to regress out of both tables.
    folds
        For `held_out_correlations`. By default none, or 5 with a ridge.
    bootstrap
        How many resamples to draw for `stability`.
    center
        Subtract the column means first.
    shuffle
        "rows" if the rows are independent, or "shift" if they are a series. "auto" finds out.
    groups
        A label for each row, or the name of a column of `x` or `y`. Rows with one label, such as a
        subject's, stay together in tests, folds and resamples.
    threads, seed, progress, device
        As for `denoise`.

    Raises
    ------
    ValueError
        If the data or an option cannot be used.
    """
    options, run = split_options(locals())
    if components is not None and components == 0:
        raise ValueError("components is 0; use 1 or more, or None for all")
    if x is None or y is None:
        raise ValueError("X or Y is None; CCA needs two tables")
    if isinstance(groups, str):
        x, y, groups = _without_groups(x, y, groups)
    if any(map(is_dask, (x, y, confounds))):
        from weyl._dask.pairs import fit_pairs

        options["groups"] = None if groups is None else _group_codes(groups, None)
        return fit_pairs((x, y, confounds), options | {"confounds": None}, threads, run)
    tables = matched_tables((x, y, confounds))
    values = [table[0] if table else None for table in tables]
    labels = [table[1] if table else None for table in tables]
    names = [side.names_for_messages() if side else (None, None) for side in labels]
    options |= {"confounds": values[2], "row_names": names[0][0]}
    options |= {f"{side}_names": names[i][1] for i, side in enumerate(("x", "y", "confound"))}
    if groups is not None:
        known = sorted(filter(None, labels), key=lambda side: not side.has_row_names)
        options["groups"] = _group_codes(groups, known[0] if known else None)
    result = CanonicalPairs(_core.compute("cca", tuple(values[:2]), options, run))
    result._keep_names(x_names=labels[0], y_names=labels[1], confound_names=labels[2])
    result._inputs = tuple(
        Input(data, table[0]) for data, table in zip((x, y), tables, strict=False) if table
    )
    return result
