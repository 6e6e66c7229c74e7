"""Separating surfaces: polyhedra, spheres, ellipsoids and cones, supervised and semisupervised.

Each model takes `Samples` and is solved with `solve(model, backend=...)`.
"""

from ..conic.runtime.memory import TooLargeError
from .cones import ConeC, MarginCone
from .conic_functions import HardConicFunctions, SoftConicFunctions
from .descent import Search
from .ellipsoids import EllipsoidE, LiftedQuadric
from .errors import DegenerateSurfaceWarning, IllPosedError, NoSurfaceError
from .minimum_volume import MinimumVolumeEllipsoid
from .model import SurfaceModel, SurfaceResult
from .polyhedra import MarginPolyhedra, PolyhedronP
from .samples import Samples
from .semisupervised import SemiSupervisedPolyhedron, SemiSupervisedSphere
from .shapes import Cone, ConicFunctions, Polyhedra, Quadric, Sphere, Surface
from .spheres import MarginSphere, SphereS1, SphereS2, SphereS3

__all__ = [
    "Cone",
    "ConeC",
    "ConicFunctions",
    "DegenerateSurfaceWarning",
    "EllipsoidE",
    "HardConicFunctions",
    "IllPosedError",
    "LiftedQuadric",
    "MarginCone",
    "MarginPolyhedra",
    "MarginSphere",
    "MinimumVolumeEllipsoid",
    "NoSurfaceError",
    "Polyhedra",
    "PolyhedronP",
    "Quadric",
    "Samples",
    "Search",
    "SemiSupervisedPolyhedron",
    "SemiSupervisedSphere",
    "SoftConicFunctions",
    "Sphere",
    "SphereS1",
    "SphereS2",
    "SphereS3",
    "Surface",
    "SurfaceModel",
    "SurfaceResult",
    "TooLargeError",
]
