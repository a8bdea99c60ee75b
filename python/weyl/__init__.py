"""Find the rank of a noisy matrix, remove the noise, and know how far to trust the result.

    result = weyl.denoise(y)
    result.rank, result.sigma, result.matrix()

Rows are observations and columns are variables. `weyl.sklearn` has scikit-learn estimators.
"""

from weyl._cca import CanonicalPairs as CanonicalPairs
from weyl._cca import cca as cca
from weyl._certificate import Certificate as Certificate
from weyl._core import version as __version__  # noqa: F401
from weyl._covariance import CleanedCovariance as CleanedCovariance
from weyl._covariance import covariance as covariance
from weyl._denoise import Denoised as Denoised
from weyl._denoise import denoise as denoise
from weyl._diagnosis import Diagnosis as Diagnosis
from weyl._fill import Filled as Filled
from weyl._fill import fill as fill
from weyl._model import load as load
from weyl._noise import Plan as Plan
from weyl._noise import Spectrum as Spectrum
from weyl._noise import bounds as bounds
from weyl._noise import spectrum as spectrum
from weyl._perturbation import Angles as Angles
from weyl._perturbation import Comparison as Comparison
from weyl._perturbation import angles as angles
from weyl._perturbation import compare as compare
from weyl._simulate import Simulation as Simulation
from weyl._simulate import simulate as simulate
from weyl._stack import DenoisedStack as DenoisedStack
from weyl._whiten import Whitened as Whitened
from weyl._whiten import whiten as whiten
