"""Pictures in the style of scikit-learn's Display classes. matplotlib loads on the first plot."""

from .front import ParetoFrontDisplay
from .heatmap import MarginHeatmapDisplay
from .progress import ProgressDisplay
from .regions import RegionsDisplay

__all__ = ["MarginHeatmapDisplay", "ParetoFrontDisplay", "ProgressDisplay", "RegionsDisplay"]
