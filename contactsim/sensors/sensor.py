"""A sensor as users read it: the true signal, through its imperfections and less its tare."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from contactsim.numerics.compiler import Array
from contactsim.scene import schema
from contactsim.sensors.contacts import Wrench
from contactsim.sensors.force_torque import ForceTorqueSensor, Site, World
from contactsim.sensors.imperfections import Imperfections


@dataclass
class Memory:
    """What a snapshot keeps of a sensor."""

    tare: Array
    imperfections: Imperfections | None


class Signalling(ABC):
    """What all kinds of sensor share."""

    link: str

    @abstractmethod
    def measure(self) -> Array:
        """The true signal."""

    @abstractmethod
    def reading(self) -> Array:
        """As `read`, in one array of six."""

    @abstractmethod
    def _spread_out(self, value: object) -> Array:
        """A scene's noise, bias or quantisation, for each number of the signal."""

    @property
    def force(self) -> Array:
        return self.read().force

    @property
    def torque(self) -> Array:
        return self.read().torque

    def read(self) -> Wrench:
        return Wrench(*self.reading().reshape(2, 3))

    def tare(self) -> None:
        """Take the present load, and the bias, as zero."""
        imperfections = self.memory.imperfections
        self.memory.tare = imperfections.mean if imperfections else self.measure()

    def update(self) -> None:
        """Due after each step, if it has imperfections."""
        if self.memory.imperfections:
            self.memory.imperfections.update(self.measure())

    def _start_signal(self, name: str, signal: schema.Signal, timestep: float) -> None:
        first, faults = self.measure(), set(schema.Signal.model_fields) - {"tare", "seed"}
        self.memory = Memory(np.zeros(len(first)), None)
        if signal.model_dump(include=faults, exclude_defaults=True):
            levels = [*map(self._spread_out, (signal.noise, signal.bias, signal.quantisation))]
            self.memory.imperfections = Imperfections(name, signal, timestep, first, levels)
        if signal.tare:
            self.tare()

    def _signal(self) -> Array:
        imperfections = self.memory.imperfections
        return (imperfections.value if imperfections else self.measure()) - self.memory.tare


class Sensor(ForceTorqueSensor, Signalling):
    """Its signal is six numbers: force, then torque."""

    def __init__(self, name: str, world: World, site: Site) -> None:
        super().__init__(world, site.child, site.options)
        self._start_signal(name, site.signal, world.model.scene.timestep)

    def reading(self) -> Array:
        return self._signal()

    def _spread_out(self, value: object) -> Array:
        levels = np.array(value, float)
        return np.repeat(levels, 6 // levels.size)
