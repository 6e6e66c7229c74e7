"""The surface estimators that the stress test and the tests try at their defaults."""

from functools import partial

import conicsvm

ESTIMATORS = [
    conicsvm.PolyhedralClassifier,
    conicsvm.MaxMinClassifier,
    partial(conicsvm.MaxMinClassifier, init="conic"),
    conicsvm.PolyhedralConicClassifier,
    conicsvm.SphericalClassifier,
    conicsvm.EllipsoidalClassifier,
    partial(conicsvm.EllipsoidalClassifier, diagonal=True),
    partial(conicsvm.EllipsoidalClassifier, 2, diagonal=True),
    conicsvm.ConicalClassifier,
    conicsvm.TransductiveSVC,
    conicsvm.SemiSupervisedPolyhedralClassifier,
    conicsvm.SemiSupervisedSphericalClassifier,
]
# The first needs separable data, and the second ends unverified unless they are few.
DISCRETE = [
    partial(conicsvm.ConicalClassifier, formulation="hard"),
    partial(conicsvm.PolyhedralClassifier, formulation="binary", max_nodes=50),
]
