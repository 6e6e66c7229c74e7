"""Pictures in the style of scikit-learn's Display classes. matplotlib loads on the first plot."""

from .front import ParetoFrontDisplay as ParetoFrontDisplay
from .heatmap import MarginHeatmapDisplay as MarginHeatmapDisplay
from .progress import ProgressDisplay as ProgressDisplay
from .regions import RegionsDisplay as RegionsDisplay
from .robust import RobustAccuracyDisplay as RobustAccuracyDisplay
