"""Finding the quickest kernel parameters for a device."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _smelta
from ._smelta import Device

if TYPE_CHECKING:
    from pathlib import Path

__all__ = ["tune"]


@dataclass(frozen=True)
class TuningOutcome:
    """The seconds that one kind of kernel took, `before` and `after`. They are equal if nothing was clearly better.

    The names of layouts and buckets follow the kernels, and may change between releases.
    """

    family: str
    dtype: np.dtype[Any]
    layout: str
    bucket: str
    before: float
    after: float


@dataclass(frozen=True)
class TuningReport:
    """What `tune` found. It prints as a table. `elapsed` is in seconds, and `file` is None for `cpu`."""

    device: Device
    outcomes: tuple[TuningOutcome, ...] = field(repr=False)
    elapsed: float
    file: "Path | None"
    _text: str = field(repr=False)
    _json: str = field(repr=False)

    def __str__(self) -> str:
        return self._text

    def to_json(self) -> str:
        """All that it says, and every candidate's parameters, time and verdict."""
        return self._json


def tune(
    device: Device | str | None = None,
    *,
    budget: float = 120.0,
    families: str | Iterable[str] | None = None,
    dtypes: Any = None,
    progress: bool = True,
) -> TuningReport:
    """Spends up to `budget` seconds finding quicker kernel parameters, which this process and later ones then use.

    `families` is one or more of "elementwise", "reduction", "matrix_vector", "matrix_product", "scan", "sort",
    "scatter", "vendor_library" and "offload".
    `dtypes` is one or more types, in place of float32, float64, int32 and int64. With `progress` it shows what it is
    doing, and prints the report. Ctrl-C keeps what was found, and then raises `KeyboardInterrupt` as usual.
    On `cpu` there is nothing to tune.
    """
    text, details, interruption = _smelta._tune(device, budget, _listed(families), _listed(dtypes), progress)
    if progress:
        print(text)
    if interruption is not None:
        raise interruption
    # These would add a fifth to the time of `import smelta`.
    import json
    from pathlib import Path

    report = json.loads(details)
    outcomes = tuple(
        TuningOutcome(
            each["family"],
            np.dtype(each["dtype"]),
            each["layout"],
            each["bucket"],
            each["seconds_before"],
            each["seconds_after"],
        )
        for each in report["outcomes"]
    )
    file = None if report["file"] is None else Path(report["file"])
    return TuningReport(Device(report["device"]), outcomes, report["seconds"], file, text, details)


def _listed(choice: Any) -> list[Any] | None:
    if choice is None:
        return None
    return list(choice) if isinstance(choice, Iterable) and not isinstance(choice, str) else [choice]
