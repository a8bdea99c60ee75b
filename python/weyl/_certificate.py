"""The bounds of a denoised matrix."""

from weyl._arrays import Array
from weyl._record import Record


class Certificate(Record, kind="certificate"):
    """Under `assumes`, all of these hold together with probability at least 1 - `delta`.

    A figure that cannot be promised is None, and `withheld` says why.
    """

    delta: float
    assumes: str
    withheld: str | None
    proved: bool
    """False without bounds, and where they are only estimates for the whitened matrix."""
    max_rank: int | None
    """The true rank is assumed to be at most this."""
    noise_norm: float | None
    """The largest singular value of the noise is at most this."""
    rank_at_least: int | None
    components: int | None
    signal_low: Array | None
    """With `signal_high`, an interval for each leading singular value of the signal."""
    signal_high: Array | None
    left_sin: float | None
    """No direction spanned by `u` has a larger sine to the signal's column space."""
    right_sin: float | None
    """No direction spanned by `vt` has a larger sine to the signal's row space."""
    error: float | None
    """The Frobenius norm of the estimate less the signal is at most this."""
