"""Force-torque sensors, on moving and fixed joints alike.

What the child side exerts on the parent is the contact wrench on all the links beyond the joint,
less what it takes to hold and accelerate them: Σ I (a - g) + v x* I v, over the last step.
"""

from collections.abc import Callable

import numpy as np
import pinocchio as pin

from contactsim.dynamics.tables import State
from contactsim.errors import Named, within
from contactsim.model.model import Model
from contactsim.numerics.compiler import Array
from contactsim.scene.description import ForceTorque
from contactsim.sensors.contacts import Wrench, contact_wrench


class ForceTorqueSensor:
    """By default: child on parent, about the joint's origin, in the child link's axes."""

    def __init__(self, model: Model, state: Callable[[], State], child: str, options: ForceTorque):
        self._model, self._state, self._options = model, state, options
        self._data = model.robots.pinocchio.createData()
        self._child = model.parts[child]
        self._axes = (
            model.parts[str(self._child.parent)] if options.frame == "parent" else self._child
        )
        self.link = self._axes.name
        """The link in whose axes it reads, unless its URDF gives it axes of its own."""
        beyond: set[str | None] = {child}
        self._inertias: dict[int, pin.Inertia] = {}  # of the links beyond the joint, by frame
        for link in model.robots.links:
            if link.name == child or link.parent in beyond:
                beyond.add(link.name)
                if link.inertia.mass > 0 or link.inertia.inertia.any():
                    others = self._inertias.get(link.frame, pin.Inertia.Zero())
                    self._inertias[link.frame] = others + link.inertia
        self._beyond = np.array([name in beyond for name in model.parts])

    @property
    def force(self) -> Array:
        return self.read().force

    @property
    def torque(self) -> Array:
        return self.read().torque

    def read(self) -> Wrench:
        model, state, data, options = self._model, self._state(), self._data, self._options
        old, new = state.before.velocity, state.velocity.take(model.mechanism.slot)
        motion = state.before.coordinates, (old + new) / 2, (new - old) / model.scene.timestep
        pin.forwardKinematics(model.robots.pinocchio, data, *motion)
        contact = contact_wrench(model, state, self._beyond, ~self._beyond, np.zeros(3))
        total = pin.Force(*contact)
        for frame, inertia in self._inertias.items():
            pose = data.oMi[frame]
            felt = data.a[frame] - pose.actInv(model.robots.pinocchio.gravity)
            total -= pose.act(inertia * felt + inertia.vxiv(data.v[frame]))

        sensor = data.oMi[self._child.frame] * self._child.offset * options.pose
        if options.frame != "sensor":
            sensor.rotation = (data.oMi[self._axes.frame] * self._axes.offset).rotation
        reading = sensor.actInv(total if options.direction == "child_to_parent" else -total)
        return Wrench(reading.linear.copy(), reading.angular.copy())


def make_sensors(model: Model, state: Callable[[], State]) -> Named[ForceTorqueSensor]:
    """The URDFs' sensors, named "robot/sensor", and the scene's."""
    sensors, children = Named[ForceTorqueSensor]("sensor"), Named[str]("joint")
    for robot, description in model.robots.descriptions.items():
        if model.scene.robots[robot].mount:
            children[f"{robot}/mount"] = f"{robot}/{description.root}"
        for name, joint in description.joints.items():
            children[f"{robot}/{name}"] = f"{robot}/{joint.child}"
        for name, options in description.sensors.items():
            child = children[f"{robot}/{options.joint}"]
            sensors[f"{robot}/{name}"] = ForceTorqueSensor(model, state, child, options)
    for name, sensor in model.scene.sensors.items():
        with within(f"sensors.{name}.force_torque"):
            child = children[sensor.force_torque]
        sensors[name] = ForceTorqueSensor(model, state, child, ForceTorque(sensor.force_torque))
    return sensors
