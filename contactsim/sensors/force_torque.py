"""Force-torque sensors, on moving and fixed joints alike.

What the child side exerts on the parent is all that contacts, loops, attached soft bodies and
applied wrenches exert on the links beyond the joint, less what it takes to hold and accelerate
them: Σ I (a - g) + v x* I v, over the last step. That is the inverse dynamics of a model in which
no other link has mass.
"""

from typing import NamedTuple, Protocol

import numpy as np
import pinocchio as pin

from contactsim.dynamics.tables import State
from contactsim.errors import Named, within
from contactsim.model.model import Model
from contactsim.numerics.compiler import Array
from contactsim.scene import schema
from contactsim.scene.description import ForceTorque
from contactsim.sensors.gauge import READ_GAUGE, Gauge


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
        self._data, frame = self._load.createData(), self._child.frame
        roots = [j for j in range(1, self._load.njoints) if self._load.parents[j] == 0]
        self._carriers = [frame] if frame else roots
        self._out = np.zeros((2, 3))
        self._bind()

    def measure(self) -> Array:
        """The true force and torque, as six numbers."""
        if self._state is not self._world.state:
            self._bind()
        before = self._state.before
        pin.rnea(
            self._load, self._data, before.coordinates, before.mean_velocity, before.acceleration
        )
        for row, frame in enumerate(self._carriers):
            self._borne[row] = self._data.f[frame].vector
        self._add_up()
        return self._out.flatten()

    def _bind(self) -> None:
        """To the world's present arrays. The last carrier is the world, for links fixed to it."""
        model, self._state, options = self._world.model, self._world.state, self._options
        self._borne = np.zeros((len(self._carriers) + 1, 6))
        self._borne[-1] = -(self._load.inertias[0] * self._load.gravity).vector
        pose = self._child.offset * options.pose
        axes = (pose if options.frame == "sensor" else self._axes.offset).rotation
        sides = np.array(
            [[part in self._beyond for part in loop.parts] for loop in model.loops.values()]
        )
        parts = np.flatnonzero([name in self._beyond for name in model.parts])
        gauge = Gauge(
            parts=parts,
            pins=np.flatnonzero(np.isin(model.mechanism.pins["part"], parts)),
            loop_signs=sides.reshape(-1, 2) @ (1.0, -1.0),
            carriers=np.array([*self._carriers, 0]),
            borne=self._borne.reshape(-1, 2, 3),
            origin_frame=self._child.frame,
            origin=pose.translation.copy(),
            axes_frame=self._axes.frame,
            axes=np.ascontiguousarray(
                axes if options.direction == "child_to_parent" else -axes
            ).copy(),
            sums=np.zeros((len(model.parts), 2, 3)),
        )
        self._add_up = READ_GAUGE.bind(
            model.mechanism, self._state, model.geometry.shapes, gauge, self._out
        )


def _massless(model: pin.Model) -> pin.Model:
    model = pin.Model(model)
    for frame in range(model.njoints):
        model.inertias[frame] = pin.Inertia.Zero()
    return model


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
        if isinstance(sensor, schema.Sensor):
            with within(f"sensors.{name}.force_torque"):
                child = children[sensor.force_torque]
            sites[name] = Site(child, ForceTorque(sensor.force_torque), sensor)
    return sites
