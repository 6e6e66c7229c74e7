"""The multiobjective multiclass SVM of Tatsumi et al.: (O), (SOCP1), (ε-P2) and IMB."""

from .all_together import AllTogether as AllTogether
from .benson import Benson as Benson
from .classifier import Classifier as Classifier
from .epsilon_constraint import EpsilonConstraint as EpsilonConstraint
from .epsilon_constraint import ideal_margins as ideal_margins
from .errors import NoClassifierError as NoClassifierError
from .errors import NotSeparableError as NotSeparableError
from .margins import functional_margins as functional_margins
from .margins import geometric_margins as geometric_margins
from .result import Result as Result
from .training_set import TrainingSet as TrainingSet
from .widening.imb import imb as imb
from .widening.methods import maximin as maximin
