"""A scene in a PyBullet world. There is one world, and each scene replaces the last."""

import math
import tempfile
import xml.etree.ElementTree as ET

import numpy as np
import pybullet

from benchmarks.engine import Scene, timestep
from benchmarks.peers import reading
from benchmarks.peers.tuned import PybulletSettings


def build_world(scene: Scene, settings: PybulletSettings) -> dict[str, int]:
    """Returns the number of each body, and of the robot, by name."""
    if pybullet.isConnected():
        pybullet.disconnect()
    pybullet.connect(pybullet.DIRECT)
    pybullet.setGravity(0, 0, -9.81)
    pybullet.setPhysicsEngineParameter(fixedTimeStep=timestep(scene), **settings.engine)
    things = {}
    if robot := reading.robot(scene):
        things[robot] = _add_hand(scene) if robot == "hand" else _add_panda(scene)
        joints = moving_joints(things[robot])
        pybullet.setJointMotorControlArray(  # frees them from their default motors
            things[robot], joints, pybullet.VELOCITY_CONTROL, forces=[0] * len(joints)
        )
    for body in reading.bodies(scene, floor=True):
        things[body.name] = _add_body(body, settings.maximal_coordinates)
    friction = math.sqrt(reading.friction(scene))  # a pair takes the product
    for thing in things.values():
        _set_material(thing, friction, settings.friction_anchor)
    return things


def moving_joints(robot: int) -> list[int]:
    return [joint[0] for joint in _joints(robot) if joint[2] != pybullet.JOINT_FIXED]


def link_number(robot: int, name: str) -> int:
    return next(joint[0] for joint in _joints(robot) if joint[12].decode() == name)


def _joints(robot: int) -> list[tuple]:
    return [pybullet.getJointInfo(robot, i) for i in range(pybullet.getNumJoints(robot))]


def _set_material(thing: int, friction: float, anchor: bool) -> None:
    no_drag = {"linearDamping": 0, "angularDamping": 0}
    for link in range(-1, pybullet.getNumJoints(thing)):
        pybullet.changeDynamics(
            thing, link, lateralFriction=friction, frictionAnchor=anchor, **no_drag
        )


def _add_body(body: reading.Body, maximal: bool) -> int:
    if body.box is None:
        shape = pybullet.createCollisionShape(pybullet.GEOM_SPHERE, radius=body.radius)
    else:
        shape = pybullet.createCollisionShape(pybullet.GEOM_BOX, halfExtents=body.box / 2)
    pose = {"basePosition": body.position, "baseOrientation": body.rotation.as_quat()}
    return pybullet.createMultiBody(body.mass, shape, useMaximalCoordinates=maximal, **pose)


def _add_hand(scene: Scene) -> int:
    half, distance = np.divide(reading.FINGER_SIZE, 2), reading.finger_distance(scene)
    finger = pybullet.createCollisionShape(pybullet.GEOM_BOX, halfExtents=half)
    origin, upright = (0, 0, 0), (0, 0, 0, 1)
    return pybullet.createMultiBody(
        baseMass=0,
        linkMasses=[reading.PALM_MASS, reading.FINGER_MASS, reading.FINGER_MASS],
        linkParentIndices=[0, 1, 1],
        linkJointTypes=[pybullet.JOINT_PRISMATIC] * 3,
        linkJointAxis=[(0, 0, 1), (1, 0, 0), (-1, 0, 0)],
        linkPositions=[origin, (-distance, 0, 0), (distance, 0, 0)],
        linkOrientations=[upright] * 3,
        linkInertialFramePositions=[origin] * 3,
        linkInertialFrameOrientations=[upright] * 3,
        linkCollisionShapeIndices=[-1, finger, finger],
        linkVisualShapeIndices=[-1] * 3,
    )


def _add_panda(scene: Scene) -> int:
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/panda.urdf"
        ET.ElementTree(reading.panda_urdf(scene)).write(path)
        arm = pybullet.loadURDF(path, useFixedBase=True, flags=pybullet.URDF_USE_INERTIA_FROM_FILE)
    joints = moving_joints(arm)
    for joint, position in zip(joints, reading.panda_start(scene).values(), strict=True):
        pybullet.resetJointState(arm, joint, position)
    mimic = pybullet.createConstraint(
        arm, joints[-2], arm, joints[-1], pybullet.JOINT_GEAR, (1, 0, 0), (0, 0, 0), (0, 0, 0)
    )
    pybullet.changeConstraint(mimic, gearRatio=-1, erp=0.1, maxForce=50)
    return arm
