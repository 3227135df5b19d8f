"""Force-torque sensors, on moving and fixed joints alike.

What the child side exerts on the parent is all that contacts, loops and applied wrenches exert on
the links beyond the joint, less what it takes to hold and accelerate them: Σ I (a - g) + v x* I v,
over the last step. That is the inverse dynamics of a model in which no other link has mass.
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
from contactsim.sensors.contacts import Wrench


class Site(NamedTuple):
    child: str  # the link beyond the joint
    options: ForceTorque
    signal: schema.Signal


class World(Protocol):
    """Where a sensor finds the present model and state."""

    model: Model
    state: State

    def contact_sums(self) -> Array: ...


class ForceTorqueSensor:
    """By default: child on parent, about the joint's origin, in the child link's axes."""

    def __init__(self, world: World, child: str, options: ForceTorque) -> None:
        self._world, self._options, model = world, options, world.model
        self._child = model.parts[child]
        self._axes = (
            model.parts[str(self._child.parent)] if options.frame == "parent" else self._child
        )
        self.link = self._axes.name
        """The link in whose axes it reads, unless its URDF gives it axes of its own."""
        self._beyond, self._load = {child}, _massless(model.robots.pinocchio)
        for link in model.robots.links:
            if link.name == child or link.parent in self._beyond:
                self._beyond.add(link.name)
                if link.inertia.mass > 0 or link.inertia.inertia.any():
                    self._load.inertias[link.frame] += link.inertia
        self._links = np.flatnonzero([link.name in self._beyond for link in model.robots.links])
        self._data, frame = self._load.createData(), self._child.frame
        roots = [j for j in range(1, self._load.njoints) if self._load.parents[j] == 0]
        self._carriers = [frame] if frame else roots  # the joints that bear all that can move
        self._fixed_weight = self._load.inertias[0] * self._load.gravity

    @property
    def force(self) -> Array:
        return self.read().force

    @property
    def torque(self) -> Array:
        return self.read().torque

    def read(self) -> Wrench:
        world, options = self._world, self._options
        model, state, links = world.model, world.state, world.model.links_start + self._links
        outside = world.contact_sums() + state.loads["last"].reshape(-1, 6)
        total = pin.Force(outside[links].sum(axis=0)) + self._fixed_weight
        for index, loop in enumerate(model.loops.values()):
            if sign := (loop.parts[0] in self._beyond) - (loop.parts[1] in self._beyond):
                total += _loop_wrench(model, state, index) * float(sign)
        old, new = state.before.velocity, state.velocity.take(model.mechanism.slot)
        motion = state.before.coordinates, (old + new) / 2, (new - old) / model.scene.timestep
        pin.rnea(self._load, self._data, *motion)
        for frame in self._carriers:
            total -= _pose_before(state, frame).act(self._data.f[frame])

        sensor = _pose_before(state, self._child.frame) * self._child.offset * options.pose
        if options.frame != "sensor":
            sensor.rotation = (
                state.before.frames["rotation"][self._axes.frame] @ self._axes.offset.rotation
            )
        reading = sensor.actInv(total if options.direction == "child_to_parent" else -total).vector
        return Wrench(reading[:3].copy(), reading[3:].copy())


def _massless(model: pin.Model) -> pin.Model:
    model = pin.Model(model)
    for frame in range(model.njoints):
        model.inertias[frame] = pin.Inertia.Zero()
    return model


def _pose_before(state: State, frame: int) -> pin.SE3:
    return pin.SE3(state.before.frames["rotation"][frame], state.before.frames["position"][frame])


def _loop_wrench(model: Model, state: State, index: int) -> pin.Force:
    """On the loop's first side, about the world's origin."""
    loop, row = (
        model.mechanism.loops[index],
        first_loop_row(model.mechanism) + ROWS_PER_LOOP * index,
    )
    anchor = _pose_before(state, loop["frames"][0]) * pin.SE3(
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
