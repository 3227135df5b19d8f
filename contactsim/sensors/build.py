"""Makes the sensors of a scene, and those of its URDFs."""

from typing import Any

from contactsim.errors import Named
from contactsim.sensors.force_torque import urdf_sensors
from contactsim.sensors.kinds import KINDS
from contactsim.sensors.sensor import World


def build_sensors(world: World) -> Named[Any]:
    """Those of the URDFs come first, and then each kind's."""
    sensors = Named[Any]("sensor", urdf_sensors(world))
    for kind in KINDS.values():
        for name, keys in world.model.scene.sensors.items():
            if type(keys) is kind.keys:
                sensors[name] = kind.make(name, world, keys)
    return sensors
