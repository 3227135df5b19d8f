"""Puts robots, rigid bodies and soft bodies together into a `Model`."""

import logging
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from contactsim.errors import Named, within
from contactsim.model.bodies import RigidBody, build_body
from contactsim.model.drives import set_gains, set_rotor_inertia, warn_of_weak_drives
from contactsim.model.geometry import build_geometry
from contactsim.model.layout import make_mechanism, robot_blocks, starting_state
from contactsim.model.loops import Loop, build_loops, loop_table
from contactsim.model.model import Model
from contactsim.model.overlaps import habitual_overlaps
from contactsim.model.parts import Part
from contactsim.model.robots import Robots, build_robots, joint_table, sample_poses, starting_motion
from contactsim.model.soft_bodies import SoftBody, build_soft_body, join_elements
from contactsim.numerics.compiler import Array
from contactsim.scene.load import LoadedScene
from contactsim.scene.schema import Scene

_log = logging.getLogger(__name__)


def build_model(loaded: LoadedScene) -> Model:
    scene = loaded.scene
    robots = build_robots(scene, loaded.folder)
    joints = joint_table(robots)
    coordinates, speeds = starting_motion(robots, joints)
    bodies, soft = _build_bodies(loaded, robots, {}), _build_soft_bodies(loaded, {})
    loops, coordinates = build_loops(scene, robots, bodies, joints, coordinates)
    poses = sample_poses(coordinates, joints)
    set_rotor_inertia(robots, coordinates)
    set_gains(robots, poses, joints)
    if not loops:
        warn_of_weak_drives(robots, coordinates, joints)

    model = _put_together(scene, robots, joints, (coordinates, speeds), bodies, soft, loops)
    _ignore_collisions(model, strict=True)
    model.geometry.allowed[habitual_overlaps(model, poses)] = False
    return model


def rebuild_model(old: Model, loaded: LoadedScene) -> Model:
    """For a scene that has gained or lost objects. All else is taken from `old`, not read again."""
    scene, robots = loaded.scene, old.robots
    bodies = _build_bodies(loaded, robots, old.bodies)
    soft = _build_soft_bodies(loaded, old.soft_bodies)
    loops = {name: old.loops[name] for name in scene.loops}
    motion = old.start.coordinates, old.start.before.velocity
    model = _put_together(scene, robots, old.mechanism.joints, motion, bodies, soft, loops)
    before, after = (slice(m.links_start, m.links_start + len(robots.links)) for m in (old, model))
    model.geometry.allowed[after, after] = old.geometry.allowed[before, before]
    _ignore_collisions(model, strict=False)
    return model


def _build_bodies(
    loaded: LoadedScene, robots: Robots, known: Mapping[str, RigidBody]
) -> dict[str, RigidBody]:
    """The free ones get the frames that follow the robots'."""
    bodies, frame = {}, robots.pinocchio.njoints
    for name, given in loaded.scene.bodies.items():
        with within(f"bodies.{name}"):
            body = known.get(name) or build_body(name, given, loaded.folder)
        bodies[name] = body if given.fixed else body._replace(part=replace(body.part, frame=frame))
        frame += not given.fixed
    return bodies


def _build_soft_bodies(loaded: LoadedScene, known: Mapping[str, SoftBody]) -> dict[str, SoftBody]:
    bodies = {}
    for name, given in loaded.scene.soft_bodies.items():
        with within(f"soft_bodies.{name}"):
            bodies[name] = known.get(name) or build_soft_body(name, given, loaded.folder)
    if len(bodies) > max(len(known), 1):
        _log.warning("soft bodies collide with rigid shapes only, and pass through each other")
    return bodies


def _put_together(
    scene: Scene,
    robots: Robots,
    joints: Array,
    motion: tuple[Array, Array],
    bodies: dict[str, RigidBody],
    soft_bodies: Mapping[str, SoftBody],
    loops: dict[str, Loop],
) -> Model:
    free = [body for body in bodies.values() if body.part.frame]
    sizes = [len(body.node_mass) for body in soft_bodies.values()]
    starts = np.cumsum([robot_blocks(robots) + 2 * len(free), *sizes])
    soft = [b._replace(first=int(i)) for b, i in zip(soft_bodies.values(), starts, strict=False)]
    listed = [*(body.part for body in soft), *robots.links, *(b.part for b in bodies.values())]
    if scene.has_ground:
        listed.append(Part("ground", **scene.ground.model_dump()))
    parts = Named("name", {part.name: part for part in listed})
    mechanism = make_mechanism(scene, robots, joints, loop_table(loops, parts), free, soft)
    geometry = build_geometry(listed, soft)
    return Model(
        scene=scene,
        parts=parts,
        robots=robots,
        bodies=Named("body", bodies),
        soft_bodies=Named("soft body", {body.part.name: body for body in soft}),
        loops=loops,
        mechanism=mechanism,
        elements=join_elements(soft, starts[-1]),
        soft_start=starts,
        geometry=geometry,
        start=starting_state(mechanism, robots, motion, free, soft, listed, geometry.shapes),
    )


def _ignore_collisions(model: Model, strict: bool) -> None:
    """In a robot's pairs, a name is one of its links, or else anything in the scene.

    Unless `strict`, it may be the name of an object that has been removed.
    """
    known = model.parts.keys() | model.scene.robots
    for loop in model.loops.values():
        if known.issuperset(loop.parts):
            _ignore(model, *loop.parts)
    for robot, settings in model.scene.robots.items():
        for pair in settings.ignore_collisions:
            names = [f"{robot}/{name}" if f"{robot}/{name}" in known else name for name in pair]
            if strict or known.issuperset(names):
                with within(f"robots.{robot}.ignore_collisions"):
                    _ignore(model, *names)


def _ignore(model: Model, first: str, second: str) -> None:
    ignored = np.outer(model.select(first), model.select(second))
    model.geometry.allowed[ignored | ignored.T] = False
