"""Takes from a scene its hand and one object, and finds what closes that hand."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from math import copysign, inf, isfinite

from contactsim.control.end_effectors import (
    PRESSURE,
    carried_robots,
    find_gripper,
    pneumatic_fingers,
)
from contactsim.errors import Named, SceneError
from contactsim.scene.load import LoadedScene, validate
from contactsim.scene.schema import Scene
from contactsim.simulation import Simulation

Closing = Mapping[str, float]
"""By name: a "robot/joint"'s effort, a tendon's tension, a "body/cavity"'s pressure, a vacuum."""


def is_suction(sim: Simulation, closing: Closing) -> bool:
    """Whether it is by cups alone."""
    return closing.keys() <= sim.scene.suction_cups.keys()


def _fingers_of(sim: Simulation, robots: Collection[str]) -> list[str]:
    """The soft bodies that are attached to these."""
    index = sim.engine.model.part_index
    return [k for k in sim.soft_bodies if any(sim.select(robot)[index[k]] for robot in robots)]


def _owners(parts: Iterable[str]) -> set[str]:
    return {part.partition("/")[0] for part in parts}


def _joins(scene: Scene) -> dict[str, set[str]]:
    """The robots and objects that each tendon and cup is on."""
    tendons = {k: _owners(point.body for point in own.path) for k, own in scene.tendons.items()}
    return tendons | {k: _owners([cup.mount]) for k, cup in scene.suction_cups.items()}


def choose_object(sim: Simulation, name: str | None) -> str:
    """That one, or else the only one that can move and is no part of a robot."""
    held = _fingers_of(sim, sim.robots)
    loose = [k for k, body in sim.bodies.items() if not body.fixed]
    loose += [k for k in sim.soft_bodies if k not in held]
    if name is None and len(loose) != 1:
        raise SceneError(f"choose an --object, from: {', '.join(loose) or 'none'}")
    return loose[0] if name is None else Named("object", {k: k for k in loose})[name]


def find_closing(sim: Simulation, stated: Closing | None) -> dict[str, float]:
    """By default, a gripper's at its `max_effort`, or else the most that the scene applies."""
    closing, model = dict(stated or {}), sim.engine.model
    grippers = filter(None, (find_gripper(model, robot) for robot in sim.robots))
    if not closing and (gripper := next(grippers, None)):
        if gripper.joint == PRESSURE:
            fingers = pneumatic_fingers(model, gripper.robot).items()
            return {f"{body}/{cavity}": gripper.closed for body, own in fingers for cavity in own}
        effort = copysign(gripper.max_effort, gripper.closed - gripper.open)
        return {f"{gripper.robot}/{gripper.joint}": effort}
    applied = [
        move.effort | move.tension | move.pressure | move.vacuum for move in sim.scene.script
    ]
    applied += [{k: cup.vacuum for k, cup in sim.scene.suction_cups.items() if cup.vacuum}]
    for values in () if closing else applied:
        for name, value in values.items():
            closing[name] = max(value, closing.get(name, 0.0), key=abs)
    choices = [f"{k}/{joint}" for k, robot in sim.robots.items() for joint in robot.driven_joints]
    choices += [f"{k}/{name}" for k, body in sim.soft_bodies.items() for name in body.pressure]
    known = Named("joint, tendon, cavity or cup", dict.fromkeys([*choices, *_joins(sim.scene)]))
    for name in closing:
        known[name]
    if not (any(closing.values()) and all(map(isfinite, closing.values()))):
        raise SceneError(
            f"say what closes the hand, with --close NAME=EFFORT, from: {', '.join(known)}"
        )
    return closing


def carrier_of(sim: Simulation, closing: Closing) -> str:
    """The robot that stands in the world, and carries what closes."""
    model, name = sim.engine.model, next(iter(closing))
    owners = _joins(sim.scene).get(name) or _owners([name])
    for robot in (k for k, keys in sim.scene.robots.items() if not keys.mount):
        robots = carried_robots(model, robot)
        if owners & {*robots, *_fingers_of(sim, robots)}:
            return robot
    raise SceneError(f"no robot carries {name}")


def isolated(sim: Simulation, loaded: LoadedScene, thing: str, carrier: str) -> LoadedScene:
    """The two, weightless, with the gripper open and the object at rest and let loose."""
    model, robots = sim.engine.model, carried_robots(sim.engine.model, carrier)
    kept = {*robots, *_fingers_of(sim, robots)}
    keys = loaded.scene.model_dump(mode="json", exclude_unset=True)
    for section in ("robots", "bodies", "soft_bodies"):
        keys[section] = {k: v for k, v in keys.get(section, {}).items() if k in (*kept, thing)}
    loops = {k: _owners(own.parts) for k, own in loaded.scene.loops.items()}
    joins = _joins(loaded.scene)
    for section, ends in (("loops", loops), ("tendons", joins), ("suction_cups", joins)):
        stated = keys.get(section, {}).items()
        keys[section] = {k: v for k, v in stated if ends[k] & kept and ends[k] <= {*kept, "world"}}
    for cup in keys["suction_cups"].values():
        cup["vacuum"] = 0
    for own in ((keys["bodies"] | keys["soft_bodies"])[thing], keys["robots"][carrier]):
        for key in ("attach", "velocity", "angular_velocity", "base"):
            own.pop(key, None)
    if (gripper := find_gripper(model, carrier)) and gripper.joint != PRESSURE:
        joints = keys["robots"][gripper.robot].setdefault("joints", {})
        joints.setdefault(gripper.joint, {})["position"] = gripper.open
    for key in ("ground", "script", "sensors"):
        keys.pop(key, None)
    return replace(loaded, scene=validate(Scene, keys | {"gravity": [0, 0, 0]}))


def without_arm(loaded: LoadedScene, arm: Iterable[str], thing: str) -> LoadedScene:
    """The object passes through these links, since the arm's pose is no part of a grasp."""
    keys = loaded.scene.model_dump(mode="json", exclude_unset=True)
    for robot, _, link in (name.partition("/") for name in arm):
        keys["robots"][robot].setdefault("ignore_collisions", []).append([link, thing])
    return replace(loaded, scene=validate(Scene, keys))


def squeeze(sim: Simulation, closing: Closing, share: float) -> None:
    """With a share of the whole effort. A joint that meets nothing crosses its range in 1 s."""
    for name, whole in closing.items():
        owner, _, own = name.partition("/")
        if name in sim.tendons:
            sim.tendons[name].command(tension=share * whole)
        elif name in sim.suction_cups:
            sim.suction_cups[name].command(share * whole)
        elif owner in sim.soft_bodies:
            sim.soft_bodies[owner].command({own: share * whole})
        else:
            lower, upper, *_ = sim.robots[owner].limits[own]
            speed = copysign(min(upper - lower, 2.0), whole)
            sim.robots[owner].drive(velocity={own: speed}, max_effort={own: share * abs(whole)})


def hold(sim: Simulation, closing: Closing) -> None:
    """The joints keep their effort and their places, so that fingers do not drift as a pair."""
    for name, effort in closing.items():
        owner, _, joint = name.partition("/")
        if joint and (robot := sim.robots.get(owner)):
            robot.drive({joint: robot.position[joint]}, None, {joint: effort}, {joint: inf})
