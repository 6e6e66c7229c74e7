"""Judging an answer from the program alone: residuals, certificates, the verdict, polishing.

Each check has two parts. The normwise part measures residuals against the size of the whole answer.
The componentwise part measures each against the terms of its own row or column, so that a small one
cannot hide. Solvers leave noise where an entry should be 0, and a row made only of noise would fail
that part, so it runs on a copy of the answer with such entries cleared.

A plain program is checked in its natural units, which do not depend on those it was written in.
One with sample rows is in its model's units.
"""
