"""Many episodes at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from .. import _native
from .._errors import UsageError
from ._single import HDeepRMEnv, Observation, PickJobEnv, TraceEnv, whole_number

Flags = NDArray[np.bool_]


class TraceVectorEnv(VectorEnv[Observation, ArrayLike, NDArray[Any]]):
    """Like environments that step together in Rust, on all cores or on `threads`.

    It gives what Gymnasium's `SyncVectorEnv` would: the step after the end of an episode begins the next.
    """

    _SINGLE: type[PickJobEnv | HDeepRMEnv]

    def __init__(self, num_envs: int = 1, **options: Any) -> None:
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self._single: TraceEnv = self._SINGLE(**options)
        self._native = _native.Vector(self._single._native, whole_number(num_envs, "number of environments"))
        self._allowed = np.zeros(num_envs, np.intp)
        self.num_envs = num_envs
        self.single_action_space = self._single.action_space
        self.single_observation_space = self._single.observation_space
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)

    def _empty(self) -> Observation:
        return np.empty((self.num_envs, *self._single._shape), np.float32)

    def _outcomes(self, columns: bytearray) -> tuple[NDArray[np.float64], Flags, Flags, dict[str, Any]]:
        rewards, allowed, metrics, truncated = np.frombuffer(columns).reshape(4, -1)
        self._allowed, ended = allowed.astype(np.intp), ~np.isnan(metrics)
        info = {"action_mask": self._single._masks[self._allowed], "_action_mask": self._allowed > 0}
        if ended.any():
            info |= {"metric": np.where(ended, metrics, 0), "_metric": ended.copy()}
        return rewards, ended, truncated > 0, info

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Begins an episode in each. With one seed, environment i gets that seed plus i."""
        if options:
            raise UsageError("a vector environment takes no options at a reset\nhint: choose episodes by their seeds")
        if not isinstance(seed, Sequence):
            super().reset(seed=seed)
            seed = [None if seed is None else seed + at for at in range(self.num_envs)]
        if not self._allowed.any():
            seed = [int(self.np_random.integers(1 << 63)) if each is None else each for each in seed]
        observations = self._empty()
        outcomes = self._native.reset([None if each is None else each % (1 << 64) for each in seed], observations)
        return observations, self._outcomes(outcomes)[3]

    def step(self, actions: ArrayLike) -> tuple[Observation, NDArray[np.float64], Flags, Flags, dict[str, Any]]:
        """Takes an action in each."""
        given = np.asarray(actions)
        if given.dtype.kind not in "iu" or given.ndim != 1:
            raise UsageError("actions are whole numbers, one for each environment")
        observations = self._empty()
        return observations, *self._outcomes(self._native.step(given.astype(np.int64, copy=False), observations))

    def action_masks(self) -> Flags:
        """For each environment, which actions make sense now."""
        mask: Flags = self._single._masks[self._allowed].astype(np.bool_)
        return mask

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_native": self._native.positions()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._native = _native.Vector(self._single._native, self.num_envs)
        self._native.seek(state["_native"])


class PickJobVectorEnv(TraceVectorEnv):
    """`num_envs` of `PickJobEnv`, whose keywords it takes."""

    _SINGLE = PickJobEnv


class HDeepRMVectorEnv(TraceVectorEnv):
    """`num_envs` of `HDeepRMEnv`, whose keywords it takes."""

    _SINGLE = HDeepRMEnv
