"""Pareto fronts of the pairs' geometric margins."""

from .result import FrontPoint, ParetoFront
from .tracing import pareto_front

__all__ = ["FrontPoint", "ParetoFront", "pareto_front"]
