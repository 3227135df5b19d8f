"""Reads a robot's URDF, and checks that what the scene says of the robot fits it."""

from pathlib import Path

from contactsim.errors import Named, SceneError, UnknownNameError, within
from contactsim.scene import schema
from contactsim.scene.description import Description
from contactsim.scene.urdf.read import read_robot


def describe_robot(name: str, robot: schema.Robot, folder: Path) -> Description:
    """Read its URDF, and check the scene's keys against that."""
    with within(f"robots.{name}.urdf"):
        description = read_robot(robot, folder)
    moving = Named("joint", {k: j for k, j in description.joints.items() if j.kind != "fixed"})
    with within(f"robots.{name}.joints"):
        for key, settings in robot.joints.items():
            joint = moving[key]
            if settings.position is None:
                continue
            if joint.mimic:
                raise SceneError(f"{key!r} takes its position from {joint.mimic.leader!r}")
            if not joint.lower <= settings.position <= joint.upper:
                raise SceneError(
                    f"{key!r} starts outside its limits, {joint.lower} to {joint.upper}"
                )
    passive = {key for key, settings in robot.joints.items() if settings.passive}
    driven = {key for key, joint in moving.items() if not (joint.mimic or key in passive)}
    for key, kind, names, valid in (
        ("commands.joints", "driven joint", robot.commands.joints or [], driven),
        ("gripper.joint", "driven joint", [robot.gripper.joint], driven),
        ("tool", "link", [robot.tool], description.links),
        ("sensors", "sensor", robot.sensors, description.sensors),
    ):
        with within(f"robots.{name}.{key}"):
            for named in names:
                if named is not None and named not in valid:
                    raise UnknownNameError(kind, named, sorted(valid))
    return description
