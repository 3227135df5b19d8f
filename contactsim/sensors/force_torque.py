"""Force-torque sensors, on moving and fixed joints alike.

What the child side exerts on the parent is all that contacts, loops and applied wrenches exert on
the links beyond the joint, less what it takes to hold and accelerate them: Σ I (a - g) + v x* I v,
over the last step.
"""

from typing import NamedTuple, Protocol

import numpy as np
import pinocchio as pin

from contactsim.dynamics.loop_rows import first_loop_row
from contactsim.dynamics.tables import ROWS_PER_LOOP, State
from contactsim.errors import Named, within
from contactsim.model.model import Model
from contactsim.numerics.compiler import Array
from contactsim.scene import schema
from contactsim.scene.description import ForceTorque
from contactsim.sensors.contacts import Wrench, contact_wrench


class Site(NamedTuple):
    child: str  # the link beyond the joint
    options: ForceTorque
    signal: schema.Signal


class World(Protocol):
    """Where a sensor finds the present model and state."""

    model: Model
    state: State


class ForceTorqueSensor:
    """By default: child on parent, about the joint's origin, in the child link's axes."""

    def __init__(self, world: World, child: str, options: ForceTorque) -> None:
        self._world, self._options, model = world, options, world.model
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
        self._beyond = beyond

    @property
    def force(self) -> Array:
        return self.read().force

    @property
    def torque(self) -> Array:
        return self.read().torque

    def read(self) -> Wrench:
        model, state, data, options = (
            self._world.model,
            self._world.state,
            self._data,
            self._options,
        )
        old, new = state.before.velocity, state.velocity.take(model.mechanism.slot)
        motion = state.before.coordinates, (old + new) / 2, (new - old) / model.scene.timestep
        pin.forwardKinematics(model.robots.pinocchio, data, *motion)
        beyond = np.array([name in self._beyond for name in model.parts])
        total = pin.Force(*contact_wrench(model, state, beyond, ~beyond, np.zeros(3)))
        total += pin.Force(*state.loads["last"][beyond].sum(axis=0))
        for index, loop in enumerate(model.loops.values()):
            if sign := (loop.parts[0] in self._beyond) - (loop.parts[1] in self._beyond):
                total += _loop_wrench(model, state, index) * float(sign)
        for frame, inertia in self._inertias.items():
            pose = data.oMi[frame]
            felt = data.a[frame] - pose.actInv(model.robots.pinocchio.gravity)
            total -= pose.act(inertia * felt + inertia.vxiv(data.v[frame]))

        sensor = data.oMi[self._child.frame] * self._child.offset * options.pose
        if options.frame != "sensor":
            sensor.rotation = (data.oMi[self._axes.frame] * self._axes.offset).rotation
        reading = sensor.actInv(total if options.direction == "child_to_parent" else -total)
        return Wrench(reading.linear.copy(), reading.angular.copy())


def _loop_wrench(model: Model, state: State, index: int) -> pin.Force:
    """On the loop's first side, about the world's origin."""
    loop, row = (
        model.mechanism.loops[index],
        first_loop_row(model.mechanism) + ROWS_PER_LOOP * index,
    )
    frame = state.before.frames[loop["frames"][0]]
    anchor = pin.SE3(frame["rotation"], frame["position"]) * pin.SE3(
        loop["rotations"][0], loop["anchors"][0]
    )
    return anchor.act(pin.Force(*state.joint_impulse[row : row + 2] / model.scene.timestep))


def sensor_sites(model: Model) -> dict[str, Site]:
    """Those of the URDFs' sensors, as "robot/sensor", and the scene's."""
    sites, children = {}, Named[str]("joint")
    for robot, description in model.robots.descriptions.items():
        if model.scene.robots[robot].mount:
            children[f"{robot}/mount"] = f"{robot}/{description.root}"
        for name, joint in description.joints.items():
            children[f"{robot}/{name}"] = f"{robot}/{joint.child}"
        for name, options in description.sensors.items():
            signal = model.scene.robots[robot].sensors.get(name, schema.Signal())
            sites[f"{robot}/{name}"] = Site(children[f"{robot}/{options.joint}"], options, signal)
    for name, sensor in model.scene.sensors.items():
        with within(f"sensors.{name}.force_torque"):
            sites[name] = Site(
                children[sensor.force_torque], ForceTorque(sensor.force_torque), sensor
            )
    return sites
