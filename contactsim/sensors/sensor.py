"""A sensor as users read it: the true wrench, through its imperfections and less its tare."""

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


class Sensor(ForceTorqueSensor):
    def __init__(self, name: str, world: World, site: Site) -> None:
        super().__init__(world, site.child, site.options)
        self.memory, signal = Memory(np.zeros(6), None), site.signal
        if signal.model_dump(
            include=set(schema.Signal.model_fields) - {"tare", "seed"}, exclude_defaults=True
        ):
            timestep = world.model.scene.timestep
            self.memory.imperfections = Imperfections(name, signal, timestep, self.measure())
        if signal.tare:
            self.tare()

    def read(self) -> Wrench:
        return Wrench(*self.reading().reshape(2, 3))

    def reading(self) -> Array:
        """As `read`, in one array of six."""
        imperfections = self.memory.imperfections
        return (imperfections.value if imperfections else self.measure()) - self.memory.tare

    def tare(self) -> None:
        """Take the present load, and the bias, as zero."""
        imperfections = self.memory.imperfections
        self.memory.tare = imperfections.mean if imperfections else self.measure()

    def update(self) -> None:
        """Due after each step, if it has imperfections."""
        if self.memory.imperfections:
            self.memory.imperfections.update(self.measure())
