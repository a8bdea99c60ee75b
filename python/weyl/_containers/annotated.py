"""AnnData: a matrix of cells by genes, with a table of annotations for each side."""

from dataclasses import dataclass, replace
from typing import Any, Self

import anndata
import numpy as np

from weyl._arrays import Array, as_reals, is_sparse
from weyl._containers.folding import Folding
from weyl._containers.labels import Labels
from weyl._containers.names import listed, reordering
from weyl._containers.pandas_frame import FrameLabels


@dataclass(frozen=True, eq=False, kw_only=True)
class AnnotatedLabels(FrameLabels):
    """Scores and loadings are DataFrames, as `obsm` and `varm` take them."""

    obs: Any
    var: Any

    def take_rows(self, places: Array) -> Self:
        return replace(self, index=self.index[places], obs=self.obs.iloc[places])

    def restore(self, values: Array) -> Any:
        values = values if self._uses_all else values[:, np.argsort(self.used)]
        restored = anndata.AnnData(values)
        restored.obs, restored.var = self.obs.copy(), self.var.iloc[np.sort(self.used)].copy()
        return restored


def split_annotated(
    data: Any, name: str, col_names: list[str] | None, layer: str | None
) -> tuple[Any, Labels]:
    """The matrix comes as it is stored, which may be sparse."""
    layers = [key for key in data.layers if key is not None]
    matrix = data.X if layer is None else data.layers[layer] if layer in layers else None
    if matrix is None:
        remedy = f"its layers are {listed(layers)}" if layers else "it has no layers"
        raise ValueError(f"{name} has no {'X' if layer is None else f'layer {layer!r}'}; {remedy}")
    if hasattr(matrix, "to_memory"):  # Sparse, in a file.
        matrix = matrix.to_memory()
    if (places := reordering(col_names, data.var_names)) is not None:
        matrix = (matrix if is_sparse(matrix) else as_reals(matrix, name))[:, places]
    return matrix, AnnotatedLabels(
        index=data.obs_names,
        columns=data.var_names,
        used=np.arange(data.n_vars) if places is None else places,
        folding=Folding(layer),
        obs=data.obs.copy(),
        var=data.var.copy(),
    )
