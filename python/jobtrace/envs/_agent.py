"""Trained agents as policies."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._errors import UsageError
from ._single import Observation, TraceEnv, masks, whole_number


class Agent:
    """A policy for `simulate` and `compare` that plays a whole trace as one episode.

    `act(observation, mask)` gives an action. It sees what it would in `env`, the environment or vector
    environment that it was trained in, without any wrappers.
    """

    def __init__(
        self, act: Callable[[Observation, NDArray[np.bool_]], SupportsIndex], env: Any, name: str = "agent"
    ) -> None:
        bare = getattr(env, "unwrapped", env)
        bare = getattr(bare, "_single", bare)
        if not isinstance(bare, TraceEnv):
            raise UsageError(f"{env!r} is no environment of jobtrace's\nhint: pass the one that the agent learned in")
        self.act = act
        self.name = name
        self._kind, self._shape = bare._KIND, bare._shape
        # Rewards go unused, so the trace need not have what they are made of.
        unrewarded = {"reward": "wait", "objective": "makespan"}
        self._rules = {key: unrewarded.get(key, value) for key, value in bare._rules.items()}

    def _replay_whole(self, trace: _native.Trace, general: dict[str, Any]) -> _native.Trace:
        options = self._rules | general | {"part": "all", "episode_jobs": "all"}
        env: _native.Environment = getattr(_native.Environment, self._kind)(trace, options)
        if tuple(env.shape) != self._shape:
            raise UsageError(
                f"{self.name} takes {self._shape[0]} numbers, and this machine gives {env.shape[0]}\n"
                'hint: use the platform that it learned on, or train with observation="minimal"'
            )
        allowing = masks(len(env.actions))
        observation = np.empty(self._shape, np.float32)
        allowed = env.reset(int(general["seed"] or 0), 0, observation)
        while True:
            action = whole_number(self.act(observation, allowing[allowed].astype(np.bool_)), "action")
            observation = np.empty(self._shape, np.float32)
            _, allowed, metric, truncated = env.step(action, observation)
            if metric is not None or truncated:
                return env.schedule(self.name)
