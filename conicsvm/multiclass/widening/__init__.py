"""The ways from the solution of (O) to one Pareto optimal classifier."""
