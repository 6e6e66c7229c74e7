"""Fits under a kernel: solved on the support, and checked on explicit features of every sample."""
