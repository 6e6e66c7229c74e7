"""Judging an answer from the program alone: residuals, certificates, the verdict, polishing."""
