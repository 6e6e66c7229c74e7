"""Solving on the sample rows that bind, and scanning the rest."""
