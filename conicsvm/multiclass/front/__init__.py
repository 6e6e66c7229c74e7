"""Pareto fronts of the pairs' geometric margins."""

from .result import FrontPoint as FrontPoint
from .result import ParetoFront as ParetoFront
from .tracing import pareto_front as pareto_front
