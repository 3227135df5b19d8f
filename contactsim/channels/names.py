"""Topic and frame names for the things of a scene."""

import re
from collections.abc import Mapping

from contactsim.errors import SceneError
from contactsim.scene.description import Description
from contactsim.scene.schema import Scene

WORLD = "world"
_LONGEST = 200  # characters. ROS allows 247, with the namespace


def topic(*parts: str) -> str:
    """Join names into a relative topic. What ROS does not allow in one becomes an underscore."""
    tokens = [token for part in parts for token in part.split("/") if token]
    cleaned = (re.sub(r"[^A-Za-z0-9]+", "_", token) for token in tokens)
    name = "/".join(f"_{token}" if token[0].isdigit() else token for token in cleaned)
    if len(name) > _LONGEST:
        raise SceneError(f"the topic {name:.60}… has more than the limit of {_LONGEST} characters")
    return name


def robot_namespace(scene: Scene, robot: str) -> str:
    """The one that the scene gives it, or else its own name."""
    namespace = scene.robots[robot].namespace
    return topic(robot if namespace is None else namespace)


def frame_prefix(descriptions: Mapping[str, Description], robot: str) -> str:
    """Nothing, unless another robot has a link of the same name as one of this one's."""
    others = {link for name, other in descriptions.items() if name != robot for link in other.links}
    return f"{topic(robot)}/" if others & descriptions[robot].links.keys() else ""


def part_path(scene: Scene, name: str) -> str:
    """A name, with the namespace in place of the robot if it starts with one."""
    robot, _, rest = name.partition("/")
    return topic(robot_namespace(scene, robot), rest) if rest else topic(name)
