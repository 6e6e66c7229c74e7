"""Kernels as explicit features, and fits that are checked on the kernel itself."""
