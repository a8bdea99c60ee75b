"""scikit-learn estimators. They need scikit-learn 1.6 or later."""

from weyl.sklearn._denoiser import Denoiser as Denoiser
