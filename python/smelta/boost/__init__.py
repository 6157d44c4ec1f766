"""Gradient-boosted trees, with LightGBM's interface and LightGBM's trees, on any device.

>>> import numpy as np
>>> from smelta import boost
>>> x = np.arange(200.0).reshape(100, 2)
>>> model = boost.train({"objective": "binary", "verbosity": -1}, boost.Dataset(x, x[:, 0] >= 100))
>>> model.predict([[10, 11], [150, 151]]).round(2).tolist()
[0.0, 1.0]
"""

from . import callback as callback
from ._booster import Booster, EvalResult
from ._dataset import Dataset
from ._training import train
from .callback import EarlyStopException, early_stopping, log_evaluation, record_evaluation

__all__ = [
    "Booster",
    "Dataset",
    "EarlyStopException",
    "EvalResult",
    "early_stopping",
    "log_evaluation",
    "record_evaluation",
    "train",
]
