"""Separating surfaces: polyhedra, spheres, ellipsoids and cones, supervised and semisupervised.

Each model takes `Samples` and is solved with `solve(model, backend=...)`.
"""

from ..conic.runtime.memory import TooLargeError as TooLargeError
from .binary_polyhedron import BinaryPolyhedron as BinaryPolyhedron
from .cones import ConeC as ConeC
from .cones import MarginCone as MarginCone
from .conic_functions import HardConicFunctions as HardConicFunctions
from .conic_functions import SoftConicFunctions as SoftConicFunctions
from .conic_start import ConicMaxMin as ConicMaxMin
from .descent import Search as Search
from .ellipsoids import EllipsoidE as EllipsoidE
from .errors import DegenerateSurfaceWarning as DegenerateSurfaceWarning
from .errors import IllPosedError as IllPosedError
from .errors import NoSurfaceError as NoSurfaceError
from .hard_cone import HardCone as HardCone
from .hull import Separability as Separability
from .hull import polyhedral_separability as polyhedral_separability
from .minimum_volume import MinimumVolumeEllipsoid as MinimumVolumeEllipsoid
from .model import SurfaceModel as SurfaceModel
from .model import SurfaceResult as SurfaceResult
from .polyhedra import MarginPolyhedra as MarginPolyhedra
from .polyhedra import PolyhedronP as PolyhedronP
from .quadrics import LiftedQuadric as LiftedQuadric
from .quadrics import QuadricUnion as QuadricUnion
from .samples import Samples as Samples
from .semisupervised import SemiSupervisedPolyhedron as SemiSupervisedPolyhedron
from .semisupervised import SemiSupervisedSphere as SemiSupervisedSphere
from .shapes import Cone as Cone
from .shapes import ConicFunctions as ConicFunctions
from .shapes import Polyhedra as Polyhedra
from .shapes import Quadric as Quadric
from .shapes import Quadrics as Quadrics
from .shapes import Sphere as Sphere
from .shapes import Surface as Surface
from .spheres import MarginSphere as MarginSphere
from .spheres import SphereS1 as SphereS1
from .spheres import SphereS2 as SphereS2
from .spheres import SphereS3 as SphereS3
