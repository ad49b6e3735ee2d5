from .boolean.estimator import BooleanIBP as BooleanIBP
from .diagnostics import Diagnostics as Diagnostics
from .factors.estimator import BetaProcessFactorAnalysis as BetaProcessFactorAnalysis
from .linear.estimator import LinearGaussianIBP as LinearGaussianIBP
