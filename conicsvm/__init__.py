"""Conic modelling for margin classifiers."""
