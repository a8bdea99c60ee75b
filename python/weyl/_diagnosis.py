"""How far rows are from a model."""

from typing import NamedTuple

from weyl._arrays import Array


class Diagnosis(NamedTuple):
    """One entry for each row. A p-value is the chance that a new row of the model is as far out."""

    t2: Array
    """Hotelling's T2: the squared distance of the row's scores, in units of the fitted rows'."""
    q: Array
    """The sum of squares that the components leave, in units of the noise."""
    t2_p_values: Array
    q_p_values: Array
