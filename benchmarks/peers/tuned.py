"""Each peer's settings: the best of a sweep for each scene. At their defaults, most fail."""

from typing import Any, NamedTuple


class MujocoSettings(NamedTuple):
    solver: str
    solref: str
    solimp: str
    option: str = ""  # further attributes of <option>, and of its <flag>
    flags: str = ""


class DrakeSettings(NamedTuple):
    plant: dict[str, Any]  # fields of MultibodyPlantConfig
    proximity: dict[str, Any]  # fields of DefaultProximityProperties
    damping: float = 0  # s, of a soft body


class PybulletSettings(NamedTuple):
    engine: dict[str, Any]  # arguments of setPhysicsEngineParameter
    friction_anchor: bool = False
    maximal_coordinates: bool = False


MUJOCO_HARD = MujocoSettings(
    solver="Newton",
    solref="0.002 1",
    solimp="0.9999 0.9999 0.001",
    option='impratio="10" noslip_iterations="3"',
    flags='primalnoslip="enable" refsafe="disable"',
)
MUJOCO_FINE = MUJOCO_HARD._replace(solver="CG")  # the faster, with thousands of tetrahedra
MUJOCO_PILE = MujocoSettings(solver="CG", solref="0.01 1", solimp="0.99 0.99 0.001")

_HYDROELASTIC = {"compliance_type": "compliant", "resolution_hint": 1.0}
DRAKE_GRASP = DrakeSettings({"stiction_tolerance": 1e-8}, _HYDROELASTIC | {"margin": 1e-4})
DRAKE_STACK = DrakeSettings({}, _HYDROELASTIC | {"margin": 1e-3, "hydroelastic_modulus": 1e11})
DRAKE_SOFT = DrakeSettings({"stiction_tolerance": 1e-7}, {}, damping=0.01)
DRAKE_FINE = DRAKE_SOFT._replace(  # its default, lagged, drops the finer ball
    plant=DRAKE_SOFT.plant | {"discrete_contact_approximation": "sap"}
)

PYBULLET_PINCH = PybulletSettings({}, friction_anchor=True)
PYBULLET_PANDA = PybulletSettings({"numSolverIterations": 200, "solverResidualThreshold": 0})
PYBULLET_STACK = PybulletSettings(
    {"numSolverIterations": 10_000, "solverResidualThreshold": 0}, maximal_coordinates=True
)
PYBULLET_PILE = PybulletSettings({}, maximal_coordinates=True)
