"""A task behind Gymnasium's two interfaces."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from contactsim.engine.arguments import chosen, spread
from contactsim.gym.tasks import HORIZON, PERIOD, TASKS
from contactsim.numerics.compiler import Array

Info = dict[str, Any]
_LARGEST = 1e4  # of an observation: m, rad, their rates, or N


class VectorEnvironment(VectorEnv[Array, Array, Array]):
    """A world whose episode has ended is reset by the next step, which ignores its action."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        task: str,
        num_envs: int = 1,
        device: str | None = None,
        threads: int | None = None,
        max_episode_steps: int = HORIZON,
    ) -> None:
        self._task, self._horizon = TASKS[task](num_envs, device, threads), max_episode_steps
        self.batch, self.num_envs = self._task.batch, num_envs
        self.single_action_space = Box(-1, 1, (self._task.actions,))
        self.single_observation_space = Box(-_LARGEST, _LARGEST, self._observe().shape[1:])
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self._ended = np.zeros(num_envs, bool)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        """The option `reset_mask` chooses worlds."""
        super().reset(seed=seed)
        self._begin(chosen((options or {}).get("reset_mask"), self.num_envs))
        return self._observe(), {}

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, Info]:
        """Apply (worlds, actions). A world whose episode has ended is reset instead."""
        self._task.act(spread("actions", actions, (self.num_envs, self._task.actions)).clip(-1, 1))
        going = ~self._ended
        self.batch.step(round(PERIOD / self.batch.timestep), going)
        if not going.all():
            self._begin(np.flatnonzero(~going))
        rewards, terminated = self._task.judge()
        truncated = np.round(self.batch.time / PERIOD) >= self._horizon
        self._ended = terminated | truncated
        return self._observe(), np.where(going, rewards, 0.0), terminated, truncated, {}

    def _begin(self, worlds: Array) -> None:
        self._task.vary(self.np_random, worlds)
        self.batch.reset(worlds)
        self._ended[worlds] = False

    def _observe(self) -> Array:
        return self._task.observe().clip(-_LARGEST, _LARGEST).astype(np.float32)


class Environment(gymnasium.Env[Array, Array]):
    """One world."""

    def __init__(self, task: str, device: str | None = None) -> None:
        self._all = VectorEnvironment(task, 1, device, threads=1)
        self.action_space = self._all.single_action_space
        self.observation_space = self._all.single_observation_space

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        """Begin an episode. Returns its first observation, and no information."""
        super().reset(seed=seed)
        self._all.np_random = self.np_random
        return self._all.reset()[0][0], {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, Info]:
        """Apply one action, each number of which is from -1 to 1."""
        observations, rewards, terminated, truncated, _ = self._all.step(action)
        return observations[0], rewards.item(), terminated.item(), truncated.item(), {}
