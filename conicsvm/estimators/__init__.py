"""scikit-learn estimators, kernels and plots."""
