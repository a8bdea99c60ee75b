"""Matching a result's rows and columns with the user's annotations."""

from typing import TYPE_CHECKING, Any

import numpy as np

from weyl._arrays import is_instance
from weyl._labels import is_annotated

if TYPE_CHECKING:
    from weyl._denoise import Denoised

LONG = ("row_noise", "col_noise", "outlier", "empty_")  # Fields that `uns` is no place for.


def _places(names: list[str] | None, count: int, index: Any) -> Any:
    """Where each of `index` stands among a result's lines: -1 if nowhere, None if unknown."""
    import pandas as pd

    if names is None:
        return np.arange(count) if count == len(index) else None
    own, wanted = pd.Index(names), index.map(str)
    if own.equals(wanted):
        return np.arange(count)
    return own.get_indexer(wanted) if own.is_unique else None


def annotate(result: "Denoised", adata: Any) -> None:
    if not is_annotated(adata):
        raise TypeError(f"annotate takes an AnnData, not a {type(adata).__name__}")
    genes = _places(result.col_names, result.cols, adata.var_names)
    if genes is None or (genes < 0).all():
        raise ValueError(f"the AnnData's variables are not the model's {result.cols} columns")
    cells = _places(result.row_names, result.rows, adata.obs_names)
    # Another sample has the same names where they only count the cells.
    numbered = adata.n_obs != result.rows and all(map(str.isdigit, adata.obs_names))
    if cells is not None and (cells >= 0).all() and not numbered:
        embedding = np.asarray(result.embedding())[cells]
    else:
        embedding = np.asarray(result.embedding(adata))
    fields = result.to_dict().items()
    adata.obsm["X_weyl"] = embedding
    adata.varm["weyl"] = np.where(genes[:, None] < 0, 0, result.vt.T[genes])
    adata.uns["weyl"] = {
        name: np.array(value) if isinstance(value, list) and name != "notes" else value
        for name, value in fields
        if value is not None and not isinstance(value, dict) and not name.startswith(LONG)
    }


def _column(table: Any, name: str) -> Any:
    table = table.obs if is_annotated(table) else table
    if name not in list(getattr(table, "columns", getattr(table, "coords", ()))):
        raise ValueError(f"color is {name!r}, but the input is not at hand or has no such column")
    return table[name]


def color_labels(result: "Denoised", color: Any, data: tuple[Any, ...]) -> dict[str, Any]:
    """The members of weyl_report_input. A Series with the rows' names is matched by those."""
    if isinstance(color, str):
        sources = data or tuple(source.recall() for source in result._inputs)
        color = _column(sources[0] if sources else None, color)
    name = getattr(color, "name", None)
    if is_instance(color, "pandas", "Series") and result.row_names:
        import pandas as pd

        places = _places([*color.index.map(str)], len(color), pd.Index(result.row_names))
        color = color if places is None or (places < 0).any() else color.iloc[places]
    labels = [str(label) for label in np.ravel(color).tolist()]
    if len(labels) != result.rows:
        raise ValueError(
            f"color has {len(labels)} labels; it needs one for each of {result.rows} rows"
        )
    return {"colors": labels, "color_name": None if name in (None, "") else str(name)}
