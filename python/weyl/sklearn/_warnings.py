"""A pipeline shows no summary, so what needs attention becomes a warning."""

import warnings
from collections.abc import Iterable

from weyl._denoise import Denoised


class FitWarning(UserWarning):
    """An estimator's result needs attention. Its `result_` has the details."""


def warn(message: str) -> None:
    warnings.warn(message, FitWarning, stacklevel=3)


def warn_of_fit(result: Denoised) -> None:
    """For a fit whose number of components came from the data."""
    if result.fit == "poor":
        warn(" ".join(["The noise model does not fit.", *result.notes]))
    elif result.rank == 0:
        warn("No component stands out from the noise.")


def warn_of_notes(notes: Iterable[str]) -> None:
    """All but the hint for a wide table: scikit-learn's observations are always the rows."""
    if message := " ".join(note for note in notes if "transpose the table" not in note):
        warn(message)
