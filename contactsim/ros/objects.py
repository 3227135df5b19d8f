"""objects/add, objects/remove, the commands to objects, and each sensor's tare service."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

from geometry_msgs.msg import WrenchStamped
from std_msgs.msg import Float64, String
from std_srvs.srv import Trigger

from contactsim.channels.names import WORLD, part_path, topic
from contactsim.errors import SceneError, UnknownNameError
from contactsim.model.model import Model
from contactsim.ros.inputs import Handler
from contactsim.ros.link import Link
from contactsim.runtime.changes import Changes
from contactsim.scene.documents import read_yaml
from contactsim.sensors.camera import Camera

_MOST_PRESSURE = 300  # shear moduli. A step in which a body explodes would take minutes


class Objects:
    """The topics that add, remove, push and inflate objects. Call `update` between ticks."""

    def __init__(self, link: Link, changes: Changes) -> None:
        self._link, self._sim, self._changes = link, link.loop.sim, changes
        self._model: Model | None = None
        self._handlers: dict[str, Handler] = {}
        link.inputs.add_ordered("objects/add", String, self._on_add)
        link.inputs.add_ordered("objects/remove", String, self._on_remove)
        self.update()
        for name, sensor in self._sim.sensors.items():
            if not isinstance(sensor, Camera):
                service = topic(part_path(self._sim.scene, name), "tare")
                link.node.create_service(Trigger, service, functools.partial(_on_tare, sensor.tare))

    def update(self) -> None:
        """Make the next change, and listen for the objects that there are then."""
        self._changes.update()
        if self._model is not self._sim.engine.model:
            self._model, old, inputs = self._sim.engine.model, self._handlers, self._link.inputs
            listed = [*self._commands()]
            self._handlers = {path: handle for path, _, handle in listed}
            for path in old.keys() - self._handlers.keys():
                inputs.remove(path)
            for path, kind, _ in listed:
                if path not in inputs:
                    inputs.add(path, kind, functools.partial(self._on_command, path))

    def _commands(self) -> Iterator[tuple[str, Any, Handler]]:
        for name in self._sim.engine.model.parts.keys() - {"ground"}:
            path = topic("applied_wrenches", part_path(self._sim.scene, name))
            yield path, WrenchStamped, functools.partial(self._on_wrench, name)
        for name, body in self._sim.soft_bodies.items():
            for region in body.pressure:
                path = topic("objects", name, region, "pressure")
                yield path, Float64, functools.partial(self._on_pressure, name, region)

    def _on_add(self, message: String) -> None:
        self._changes.add(read_yaml(message.data.encode()), functools.partial(self._tell, "add"))

    def _on_remove(self, message: String) -> None:
        self._changes.remove(message.data, functools.partial(self._tell, "remove"))

    def _tell(self, what: str, error: SceneError | None) -> None:
        if error:
            self._link.complaints.warn(f"objects/{what}: dropped a command: {error}")

    def _on_command(self, path: str, message: Any) -> None:
        """Another object may since have taken the topic over."""
        self._handlers[path](message)

    def _on_wrench(self, name: str, message: WrenchStamped) -> None:
        if message.header.frame_id not in ("", WORLD):
            raise UnknownNameError("frame", message.header.frame_id, [WORLD])
        force, torque = ([v.x, v.y, v.z] for v in (message.wrench.force, message.wrench.torque))
        self._sim.apply_wrench(name, force, torque)

    def _on_pressure(self, name: str, region: str, message: Float64) -> None:
        shear = self._sim.engine.model.soft_bodies[name].materials["material"][:, 0].max()
        if abs(message.data) > _MOST_PRESSURE * shear:
            raise SceneError(f"{message.data:g} Pa is far more than the material of {name!r} bears")
        self._sim.soft_bodies[name].command({region: message.data})


def _on_tare(
    tare: Callable[[], None], _: Trigger.Request, response: Trigger.Response
) -> Trigger.Response:
    tare()
    response.success, response.message = True, "tared"
    return response
