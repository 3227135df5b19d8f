"""A scene as a Drake diagram."""

import tempfile
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import trimesh
from pydrake import geometry
from pydrake.math import RigidTransform, RotationMatrix
from pydrake.multibody import tree
from pydrake.multibody.fem import DeformableBodyConfig
from pydrake.multibody.parsing import Parser
from pydrake.multibody.plant import (
    AddMultibodyPlant,
    CoulombFriction,
    MultibodyPlant,
    MultibodyPlantConfig,
)
from pydrake.systems.framework import Diagram, DiagramBuilder

from benchmarks.engine import Scene, timestep
from benchmarks.peers import reading
from benchmarks.peers.tuned import DrakeSettings


def build_diagram(scene: Scene, settings: DrakeSettings) -> tuple[Diagram, MultibodyPlant]:
    """Its actuators are the drives, and then the two fingers."""
    builder, friction = DiagramBuilder(), reading.friction(scene)
    config = MultibodyPlantConfig(time_step=timestep(scene), **settings.plant)
    plant, graph = AddMultibodyPlant(config, builder)
    surfaces = geometry.DefaultProximityProperties(
        static_friction=friction, dynamic_friction=friction, **settings.proximity
    )
    graph.set_config(geometry.SceneGraphConfig(default_proximity_properties=surfaces))
    if reading.robot(scene) == "arm":
        _add_panda(plant, scene)
    for body in reading.bodies(scene, floor=True):
        _add_body(plant, body)
    if reading.robot(scene) == "hand":
        _add_hand(plant, scene)
    if "soft_bodies" in scene:
        _add_ball(plant, scene, settings.damping)
    plant.Finalize()
    return builder.Build(), plant


def _add_body(plant: MultibodyPlant, body: reading.Body) -> None:
    pose = RigidTransform(RotationMatrix(body.rotation.as_matrix()), body.position)
    if body.mass:
        plant.SetDefaultFloatingBaseBodyPose(_add_box(plant, body.name, body.box, body.mass), pose)
    else:
        shape = geometry.Box(*body.box)
        plant.RegisterCollisionGeometry(plant.world_body(), pose, shape, body.name, _surface())


def _add_box(plant: MultibodyPlant, name: str, size: tuple, mass: float) -> tree.RigidBody:
    inertia = tree.SpatialInertia.SolidBoxWithMass(mass, *size)
    body = plant.AddRigidBody(name, tree.default_model_instance(), inertia)
    plant.RegisterCollisionGeometry(body, RigidTransform(), geometry.Box(*size), name, _surface())
    return body


def _surface() -> geometry.ProximityProperties:
    """A rigid shape touches a soft one only if it has a resolution. A box needs no finer one."""
    properties = geometry.ProximityProperties()
    properties.AddProperty("hydroelastic", "resolution_hint", 1.0)
    return properties


def _add_hand(plant: MultibodyPlant, scene: Scene) -> None:
    inertia = tree.SpatialInertia.SolidBoxWithMass(reading.PALM_MASS, 0.11, 0.11, 0.11)
    palm = plant.AddRigidBody("palm", tree.default_model_instance(), inertia)
    plant.AddJoint(tree.PrismaticJoint("lift", plant.world_frame(), palm.body_frame(), [0, 0, 1]))
    for name, side in reading.FINGER_SIDES.items():
        finger = _add_box(plant, name, reading.FINGER_SIZE, reading.FINGER_MASS)
        place = RigidTransform([side * reading.finger_distance(scene), 0, 0])
        mount = plant.AddFrame(tree.FixedOffsetFrame(f"{name}_mount", palm.body_frame(), place))
        plant.AddJoint(tree.PrismaticJoint(name, mount, finger.body_frame(), [-side, 0, 0]))
    _actuate(plant, scene, tuple(reading.FINGER_SIDES))


def _add_panda(plant: MultibodyPlant, scene: Scene) -> None:
    urdf = reading.panda_urdf(scene)
    with tempfile.TemporaryDirectory() as folder:
        for mesh in urdf.iter("mesh"):
            source = Path(mesh.attrib["filename"])
            mesh.set("filename", f"{folder}/{source.stem}.obj")  # it collides with no STL
            trimesh.load(source).export(mesh.attrib["filename"])
        ET.ElementTree(urdf).write(f"{folder}/panda.urdf")
        Parser(plant).AddModels(f"{folder}/panda.urdf")
    plant.WeldFrames(plant.world_frame(), plant.GetFrameByName("panda_link0"))
    for joint, position in reading.panda_start(scene).items():
        plant.GetJointByName(joint).set_default_positions(np.array([position]))
    _actuate(plant, scene, reading.PANDA_FINGERS)


def _actuate(plant: MultibodyPlant, scene: Scene, fingers: tuple[str, ...]) -> None:
    for drive in reading.drives(scene):
        actuator = plant.AddJointActuator(drive.joint, plant.GetJointByName(drive.joint))
        actuator.set_controller_gains(tree.PdControllerGains(p=drive.stiffness, d=drive.damping))
    for finger in fingers:
        plant.AddJointActuator(finger, plant.GetJointByName(finger))


def _add_ball(plant: MultibodyPlant, scene: Scene, damping: float) -> None:
    """Of its default material, linear corotated."""
    ball, config = scene["soft_bodies"]["ball"], DeformableBodyConfig()
    config.set_youngs_modulus(ball["young"])
    config.set_poissons_ratio(ball["poisson"])
    config.set_mass_density(ball["density"])
    config.set_stiffness_damping_coefficient(damping)
    surface, friction = geometry.ProximityProperties(), CoulombFriction(*[ball["friction"]] * 2)
    geometry.AddContactMaterial(properties=surface, friction=friction)
    shape = geometry.GeometryInstance(RigidTransform(), geometry.Mesh(str(ball["mesh"])), "ball")
    shape.set_proximity_properties(surface)
    plant.mutable_deformable_model().RegisterDeformableBody(shape, config, 1.0)
