"""What a real sensor does to a true signal: filter, sample, bias, noise, round, delay and tare."""

import math
from collections import deque
from collections.abc import Callable

import numpy as np

from contactsim.numerics.chance import random_source, recall_source, remember_source
from contactsim.numerics.compiler import Array
from contactsim.numerics.memory import ANY, Memory, take, take_indices
from contactsim.scene import schema

_MOST_STEPS = 2**62  # in a snapshot, so that counting on cannot overflow


class Imperfections:
    """`levels` are the noise, bias and quantisation of each number of the signal."""

    def __init__(
        self, name: str, options: schema.Signal, timestep: float, first: Array, levels: list[Array]
    ) -> None:
        self.random = random_source(options.seed, name)
        self._noise, self._bias, self._grain = levels
        self._blend = -math.expm1(-2 * math.pi * (options.low_pass or math.inf) * timestep)
        self._samples_a_step = min((options.rate or math.inf) * timestep, 1.0)
        self._delay, self._steps = round(options.delay / timestep), 0
        self._filtered, self._on_the_way = first, deque[tuple[int, Array]]()
        self.value = self._sample()
        self.count = 0
        """How many samples have arrived since the first."""

    @property
    def mean(self) -> Array:
        """What the sensor would read now, but for noise and delay."""
        return self._filtered + self._bias

    @property
    def is_due(self) -> bool:
        """Whether the next `update` takes a sample."""
        return ((self._steps + 1) * self._samples_a_step + 1e-9) % 1.0 < self._samples_a_step

    def reseed(self, random: np.random.Generator) -> None:
        """At time zero, its first sample is taken again too."""
        self.random = random
        self.value = self.value if self._steps else self._sample()

    def quieten(self) -> None:
        """Leave out its noise and its rounding. Due before the first `update`."""
        self._noise, self._grain = 0 * self._noise, 0 * self._grain
        self.value = self._sample()

    def convert(self, change: Callable[[Array], Array]) -> None:
        """Lay out all its samples and levels anew, for a signal that has changed its form."""
        self._noise, self._bias, self._grain = map(change, (self._noise, self._bias, self._grain))
        self._filtered, self.value = change(self._filtered), change(self.value)
        self._on_the_way = deque((due, change(sample)) for due, sample in self._on_the_way)

    def update(self, true: Array) -> None:
        """Once a step."""
        self._filtered = self._filtered + self._blend * (true - self._filtered)
        due, self._steps = self.is_due, self._steps + 1
        if due:
            self._on_the_way.append((self._steps + self._delay, self._sample()))
        if self._on_the_way and self._on_the_way[0][0] <= self._steps:
            self.value, self.count = self._on_the_way.popleft()[1], self.count + 1

    def remember(self) -> Memory:
        """What a snapshot keeps of them."""
        samples = [sample for _, sample in self._on_the_way]
        return remember_source(self.random) | {
            "filtered": self._filtered.copy(),
            "value": self.value.copy(),
            "counts": np.array([self._steps, self.count]),
            "due": np.array([due for due, _ in self._on_the_way], int),
            "samples": np.reshape(samples, (len(samples), len(self.value))),
        }

    def recall(self, memory: Memory) -> None:
        """Go back to what `remember` returned."""
        due, shape = take(memory, "due", (ANY,), int).tolist(), self.value.shape
        samples = take(memory, "samples", (len(due), *shape))
        self._on_the_way = deque(zip(due, samples, strict=True))
        self._filtered, self.value = take(memory, "filtered", shape), take(memory, "value", shape)
        self._steps, self.count = take_indices(memory, "counts", (2,), _MOST_STEPS).tolist()
        recall_source(self.random, memory)

    def _sample(self) -> Array:
        noise = self._noise * self.random.standard_normal(len(self._noise))
        value, coarse = self.mean + noise, self._grain > 0
        value[coarse] = np.round(value[coarse] / self._grain[coarse]) * self._grain[coarse]
        return value
