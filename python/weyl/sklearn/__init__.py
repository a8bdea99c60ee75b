"""scikit-learn estimators. They need scikit-learn 1.6 or later."""

from weyl.sklearn._cca import CCA as CCA
from weyl.sklearn._covariance import Covariance as Covariance
from weyl.sklearn._denoiser import Denoiser as Denoiser
from weyl.sklearn._imputer import Imputer as Imputer
from weyl.sklearn._pca import PCA as PCA
from weyl.sklearn._warnings import FitWarning as FitWarning
from weyl.sklearn._whitener import Whitener as Whitener
