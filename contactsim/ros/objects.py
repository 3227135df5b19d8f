"""objects/add, objects/remove, applied_wrenches/<name>, and each sensor's tare service."""

import functools
from collections.abc import Callable

from geometry_msgs.msg import WrenchStamped
from std_msgs.msg import String
from std_srvs.srv import Trigger

from contactsim.channels.names import WORLD, part_path, topic
from contactsim.errors import SceneError, UnknownNameError
from contactsim.ros.link import Link
from contactsim.runtime.catalogue import Catalogue
from contactsim.scene.documents import read_yaml

_RELIABLE = 10


class Objects:
    """The topics that add, remove and push objects."""

    def __init__(self, link: Link) -> None:
        self._sim, self._inputs = link.loop.sim, link.inputs
        self._inputs.add("objects/add", String, self._on_add, _RELIABLE)
        self._inputs.add("objects/remove", String, lambda m: self._sim.remove(m.data), _RELIABLE)
        self._listen_for_wrenches()
        for name, sensor in self._sim.sensors.items():
            service = topic(part_path(self._sim.scene, name), "tare")
            link.node.create_service(Trigger, service, functools.partial(_on_tare, sensor.tare))

    def _on_add(self, message: String) -> None:
        before = self._sim.snapshot()
        self._sim.add(read_yaml(message.data.encode()))
        try:
            Catalogue(self._sim)
            self._listen_for_wrenches()
        except SceneError:  # its topics are taken, or too long
            self._sim.restore(before)
            raise

    def _listen_for_wrenches(self) -> None:
        for name in self._sim.engine.model.parts.keys() - {"ground"}:
            if (
                path := topic("applied_wrenches", part_path(self._sim.scene, name))
            ) not in self._inputs:
                self._inputs.add(path, WrenchStamped, functools.partial(self._on_wrench, name))

    def _on_wrench(self, name: str, message: WrenchStamped) -> None:
        if message.header.frame_id not in ("", WORLD):
            raise UnknownNameError("frame", message.header.frame_id, [WORLD])
        force, torque = ([v.x, v.y, v.z] for v in (message.wrench.force, message.wrench.torque))
        self._sim.apply_wrench(name, force, torque)


def _on_tare(
    tare: Callable[[], None], _: Trigger.Request, response: Trigger.Response
) -> Trigger.Response:
    tare()
    response.success, response.message = True, "tared"
    return response
