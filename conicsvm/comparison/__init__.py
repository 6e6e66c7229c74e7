"""Comparing solvers: the runs, their summary, and performance profiles."""

from .accuracy import TimeAccuracyDisplay as TimeAccuracyDisplay
from .profile import PerformanceProfileDisplay as PerformanceProfileDisplay
from .run import compare_solvers as compare_solvers
from .summary import summarize_comparison as summarize_comparison
from .typesetting import format_table as format_table
