"""The multiobjective multiclass SVM of Tatsumi et al.: (O), (SOCP1), (ε-P2) and IMB."""

from .all_together import AllTogether
from .benson import Benson
from .classifier import Classifier
from .epsilon_constraint import EpsilonConstraint
from .errors import NoClassifierError, NotSeparableError
from .ideal import ideal_margins
from .iteration import imb
from .margins import functional_margins, geometric_margins
from .max_min import maximin
from .result import Result
from .training_set import TrainingSet

__all__ = [
    "AllTogether",
    "Benson",
    "Classifier",
    "EpsilonConstraint",
    "NoClassifierError",
    "NotSeparableError",
    "Result",
    "TrainingSet",
    "functional_margins",
    "geometric_margins",
    "ideal_margins",
    "imb",
    "maximin",
]
