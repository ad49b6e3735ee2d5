"""What the two estimators of real data share."""

from typing import Any

import numpy as np
from sklearn.utils.validation import validate_data

from betabern.common.checks import Floats, require
from betabern.latent.base import LatentFeatures
from betabern.latent.gaussian import GaussianModel

_LARGEST = 1e150


class RealFeatures(LatentFeatures):
    """Dense data as an offset, plus features, plus Gaussian noise."""

    def _validate(self, X: Any, reset: bool) -> Floats:
        data = validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan")
        require(~(np.abs(data) > _LARGEST), data, "X", f"within ±{_LARGEST:g}; rescale its column")
        return data

    def _describe(self, model: GaussianModel) -> None:
        self.offset_, self.noise_std_ = model.offset, model.noise
