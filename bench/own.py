"""weyl's side of the dense cases."""

from typing import Any

import weyl
from bench.cases import Array, Dense
from bench.harness import Settings


def denoise_time(settings: Settings, case: Dense, y: Array, **options: Any) -> float:
    return settings.own(
        case.name, lambda: weyl.denoise(y, **options), lambda result: case.fault(y, result)
    )
