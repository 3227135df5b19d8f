"""<sensor>/wrench, and contacts/<robot>/<link>/wrench and contacts/<object>/wrench."""

import functools
from collections.abc import Callable

from geometry_msgs.msg import WrenchStamped

from contactsim.ros.names import WORLD, frame_prefix, robot_namespace, topic
from contactsim.ros.outputs import Outputs, set_xyz
from contactsim.sensors.contacts import Wrench
from contactsim.simulation import Simulation


def add_wrenches(sim: Simulation, outputs: Outputs) -> None:
    model = sim.engine.model
    for name, sensor in sim.sensors.items():
        robot, _, link = sensor.link.partition("/")
        frame = frame_prefix(model.robots.descriptions, robot) + link
        outputs.add(topic(_path(sim, name), "wrench"), WrenchStamped, frame, _filler(sensor.read))
    for name in model.parts:
        read = functools.partial(sim.contact_wrench, name)
        outputs.add(
            topic("contacts", _path(sim, name), "wrench"), WrenchStamped, WORLD, _filler(read)
        )


def _path(sim: Simulation, name: str) -> str:
    """A name, with the namespace in place of the robot if it starts with one."""
    robot, _, rest = name.partition("/")
    return topic(robot_namespace(sim.scene, robot), rest) if rest else name


def _filler(read: Callable[[], Wrench]) -> Callable[[WrenchStamped], None]:
    def fill(message: WrenchStamped) -> None:
        force, torque = read()
        set_xyz(message.wrench.force, force)
        set_xyz(message.wrench.torque, torque)

    return fill
