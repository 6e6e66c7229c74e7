"""The multiobjective multiclass SVM of Tatsumi et al.: (O), (SOCP1), (ε-P2) and IMB."""

from .all_together import AllTogether
from .benson import Benson
from .classifier import Classifier
from .epsilon_constraint import EpsilonConstraint, ideal_margins
from .errors import NoClassifierError, NotSeparableError
from .margins import functional_margins, geometric_margins
from .result import Result
from .training_set import TrainingSet
from .widening.imb import imb
from .widening.methods import maximin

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
