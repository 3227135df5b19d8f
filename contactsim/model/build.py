"""Puts robots, rigid bodies and soft bodies together into a `Model`."""

import logging
from collections.abc import Sequence

import numpy as np

from contactsim.collision.contacts import make_contact_list
from contactsim.collision.shapes import SOFT
from contactsim.dynamics.slack import least_slack
from contactsim.dynamics.tables import (
    BODY,
    FRAME,
    POSITION,
    ROWS_PER_JOINT,
    Before,
    Mechanism,
    State,
)
from contactsim.errors import Named, within
from contactsim.model.bodies import RigidBody, build_body
from contactsim.model.drives import set_gains, set_rotor_inertia
from contactsim.model.geometry import build_geometry
from contactsim.model.model import Model
from contactsim.model.overlaps import habitual_overlaps
from contactsim.model.parts import Part
from contactsim.model.robots import (
    Robots,
    build_robots,
    joint_table,
    sample_poses,
    starting_motion,
    tree_table,
)
from contactsim.model.soft_bodies import SoftBody, build_soft_body, join_elements
from contactsim.numerics.compiler import Array
from contactsim.numerics.small import Vec3
from contactsim.scene.load import LoadedScene
from contactsim.scene.schema import Scene

_FIRST_CONTACTS = 64  # the room for contacts at the start; it grows as needed
_log = logging.getLogger(__name__)


def build_model(loaded: LoadedScene) -> Model:
    scene = loaded.scene
    robots = build_robots(scene, loaded.folder)
    joints = joint_table(robots)
    coordinates, speeds = starting_motion(robots, joints)
    poses = sample_poses(coordinates, joints)
    set_rotor_inertia(robots, coordinates)
    set_gains(robots, poses, joints)

    bodies = _build_bodies(loaded, first_frame=robots.pinocchio.njoints)
    free = [body for body in bodies.values() if body.part.frame]
    rigid_blocks = int(((tree_table(robots)["dofs"] + 2) // 3).sum()) + 2 * len(free)
    soft_bodies = _build_soft_bodies(loaded, first_block=rigid_blocks)
    soft = list(soft_bodies.values())
    mechanism = _mechanism(scene, robots, joints, free, soft, rigid_blocks)

    parts = [*(body.part for body in soft), *robots.links, *(b.part for b in bodies.values())]
    if scene.has_ground:
        parts.append(
            Part("ground", friction=scene.ground.friction, restitution=scene.ground.restitution)
        )
    geometry, blocks = build_geometry(parts, soft), len(mechanism.node_mass)
    model = Model(
        scene=scene,
        parts=Named("name", {part.name: part for part in parts}),
        robots=robots,
        bodies=bodies,
        soft_bodies=soft_bodies,
        mechanism=mechanism,
        elements=join_elements(soft, blocks),
        soft_start=np.array([*(body.first for body in soft), blocks]),
        geometry=geometry,
        start=_starting_state(mechanism, robots, coordinates, speeds, free, soft, geometry.shapes),
    )
    _ignore_collisions(model)
    geometry.allowed[habitual_overlaps(model, poses)] = False
    return model


def _build_bodies(loaded: LoadedScene, first_frame: int) -> dict[str, RigidBody]:
    bodies, frame = {}, first_frame
    for name, body in loaded.scene.bodies.items():
        with within(f"bodies.{name}"):
            bodies[name] = build_body(name, body, frame, loaded.folder)
        frame += not body.fixed
    return bodies


def _build_soft_bodies(loaded: LoadedScene, first_block: int) -> dict[str, SoftBody]:
    bodies, block = {}, first_block
    for name, body in loaded.scene.soft_bodies.items():
        with within(f"soft_bodies.{name}"):
            bodies[name] = build_soft_body(name, body, block, loaded.folder)
        block = bodies[name].blocks.stop
    if len(bodies) > 1:
        _log.warning("soft bodies collide with rigid shapes only, and pass through each other")
    return bodies


def _mechanism(
    scene: Scene,
    robots: Robots,
    joints: Array,
    free: Sequence[RigidBody],
    soft: Sequence[SoftBody],
    rigid_blocks: int,
) -> Mechanism:
    """Give every dof its slot, and chain the slots from each frame to its root."""
    model, trees = robots.pinocchio, tree_table(robots)
    padding = -trees["dofs"] % 3
    slot = np.arange(model.nv) + np.repeat(np.cumsum(padding) - padding, trees["dofs"])
    first_body = rigid_blocks - 2 * len(free)
    bodies = [(first_body + 2 * i, body.mass, body.inertia) for i, body in enumerate(free)]
    links = [
        (slot[model.idx_vs[j]], model.nvs[j], model.parents[j]) for j in range(1, model.njoints)
    ]
    links += [(3 * block, 6, 0) for block, _, _ in bodies]
    parent_slot, last_slot = np.arange(3 * rigid_blocks) - 1, [-1]
    for first, count, parent in links:
        parent_slot[first] = last_slot[parent]
        last_slot.append(first + count - 1)
    return Mechanism(
        timestep=scene.timestep,
        gravity=scene.gravity,
        joints=joints,
        trees=trees,
        bodies=np.array(bodies, BODY),
        slot=slot,
        parent_slot=parent_slot,
        last_slot=np.array(last_slot),
        parent_frame=np.array([0, *(parent for _, _, parent in links)]),
        node_mass=np.concatenate([np.zeros(rigid_blocks), *(body.node_mass for body in soft)]),
    )


def _starting_state(
    mechanism: Mechanism,
    robots: Robots,
    coordinates: Array,
    speeds: Array,
    free: Sequence[RigidBody],
    soft: Sequence[SoftBody],
    shapes: Array,
) -> State:
    nodes, velocity = (np.zeros((len(mechanism.node_mass), 3)) for _ in range(2))
    velocity.flat[mechanism.slot] = speeds
    for block, body in zip(mechanism.bodies["block"], free, strict=True):
        velocity[block : block + 2] = body.velocity
    for soft_body in soft:
        nodes[soft_body.blocks], velocity[soft_body.blocks] = soft_body.position, soft_body.velocity
    commands = np.full((len(mechanism.joints), 4), np.nan)
    driven = np.array([joint.driven for joint in robots.joints.values()], bool)
    commands[driven, POSITION] = coordinates[mechanism.joints["coordinate"][driven]]
    moves = (shapes["frame"] > 0) | (shapes["kind"] == SOFT)
    return State(
        coordinates=coordinates,
        poses=np.array([body.pose for body in free]).reshape(-1, 7),
        nodes=nodes,
        velocity=velocity,
        commands=commands,
        joint_impulse=np.zeros((ROWS_PER_JOINT * len(commands), 3)),
        reaction=np.zeros(len(speeds)),
        slack=moves * least_slack(mechanism.timestep, Vec3(*mechanism.gravity)),
        contacts=make_contact_list(_FIRST_CONTACTS),
        before=Before(coordinates.copy(), speeds, np.zeros(len(mechanism.last_slot), FRAME)),
    )


def _ignore_collisions(model: Model) -> None:
    """In a robot's pairs, a name is one of its links, or else anything in the scene."""
    for robot, settings in model.scene.robots.items():
        for pair in settings.ignore_collisions:
            names = [
                f"{robot}/{name}" if f"{robot}/{name}" in model.parts else name for name in pair
            ]
            with within(f"robots.{robot}.ignore_collisions"):
                ignored = np.outer(*map(model.select, names))
            model.geometry.allowed[ignored | ignored.T] = False
