"""One episode at a time."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, SupportsIndex, TypeAlias

import gymnasium
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from .. import _native
from .._errors import UsageError
from .._policy import general
from .._trace import Source, Trace

Observation: TypeAlias = NDArray[np.float32]
Part: TypeAlias = Literal["all", "train", "test"] | tuple[float, float]
Length: TypeAlias = int | Literal["all"] | None


def masks(actions: int) -> NDArray[np.int8]:
    """Row k is the mask that allows the first k actions."""
    return sliding_window_view(np.repeat(np.array([1, 0], np.int8), actions), actions)[::-1]


def whole_number(number: SupportsIndex, what: str) -> int:
    try:
        whole = operator.index(number)
    except TypeError:
        whole = -1
    if not 0 <= whole < 1 << 62:
        raise UsageError(f"there is no {what} {number!r}\nhint: give a whole number, from 0")
    return whole


class TraceEnv(gymnasium.Env[Observation, np.int64]):
    """What both environments have in common.

    `reset(seed=...)` draws an episode, and `reset(options={"start": n})` takes the one that begins with
    job n of the part. Each `info` has the `action_mask`, and the last one the schedule's `metric`.
    """

    _KIND: str

    def __init__(
        self, trace: Source, rules: dict[str, Any], part: Part, episode_jobs: Length, options: dict[str, Any]
    ) -> None:
        if options.pop("render_mode", None) is not None:
            raise UsageError("nothing is rendered\nhint: plot the episode's `schedule()`")
        self._trace = Trace(trace, **options)
        self._rules = rules
        self._cutting = {"part": part, "episode_jobs": "all" if episode_jobs is None else episode_jobs}
        self._general = general(options)
        self._open()
        self._allowed = 0
        self.action_space = gymnasium.spaces.Discrete(self._masks.shape[1])
        self.observation_space = gymnasium.spaces.Box(0, 1, self._shape, np.float32)

    def _open(self) -> None:
        make = getattr(_native.Environment, self._KIND)
        self._native: _native.Environment = make(self._trace._handle, self._rules | self._cutting | self._general)
        self._shape = tuple(self._native.shape)
        self._masks = masks(len(self._native.actions))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Begins an episode on an empty machine."""
        super().reset(seed=seed)
        start = (options or {}).get("start")
        if seed is None and not self._allowed:
            seed = int(self.np_random.integers(1 << 63))
        observation = np.empty(self._shape, np.float32)
        self._allowed = self._native.reset(
            None if seed is None else seed % (1 << 64),
            None if start is None else whole_number(start, "start"),
            observation,
        )
        return observation, {"action_mask": self._masks[self._allowed].copy()}

    def step(self, action: SupportsIndex) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Takes an action, and goes on to the next decision."""
        observation = np.empty(self._shape, np.float32)
        reward, self._allowed, metric, truncated = self._native.step(whole_number(action, "action"), observation)
        info: dict[str, Any] = {"action_mask": self._masks[self._allowed].copy()}
        if metric is not None:
            info["metric"] = metric
        return observation, reward, metric is not None, truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions make sense now, as sb3-contrib's MaskablePPO asks for it."""
        mask: NDArray[np.bool_] = self._masks[self._allowed].astype(np.bool_)
        return mask

    @property
    def starts(self) -> range:
        """The starts of episodes that share no job and, but for a rest, cover the part."""
        count, length = self._native.episodes
        return range(0, count, length)

    def episode(self) -> Trace:
        """The jobs of the present episode, for any other policy to replay."""
        return Trace._of(self._native.episode())

    def schedule(self, name: str = "agent") -> Trace:
        """The schedule of the episode that has just ended, with `name` as its policy."""
        return Trace._of(self._native.schedule(name))

    def __getstate__(self) -> dict[str, Any]:
        """An episode in progress is kept as its seed and actions, and played again."""
        kept = {name: value for name, value in vars(self).items() if name not in ["_native", "_masks"]}
        return kept | {"position": self._native.position()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._open()
        if position := vars(self).pop("position"):
            self._native.seek(position)


class PickJobEnv(TraceEnv):
    """Choose the next job from a window of the queue, as RLScheduler does.

    An observation has a row of `FEATURES` for each of the `window` oldest waiting jobs. An action
    names a row, and its job starts as soon as it fits; an empty row stands for the first.

    - `backfill`: other jobs may pass it meanwhile, as in EASY backfilling.
    - `reward`: "slowdown", "wait", "turnaround", "makespan", "energy", "edp" or "utilization". The
      rewards of an episode add up to minus that figure of its summary, or to the utilization.
    - `keys`: as after the colon of a policy, such as "estimate=last2,place=first".
    - `part`: the jobs that episodes come from. "train" is `(0, 0.8)`, and "test" is the rest.
    - `episode_jobs`: the consecutive jobs in an episode, or "all".

    Other keywords are those of `jobtrace.read`.
    """

    _KIND = "pick_job"
    FEATURES = tuple(_native.Environment.features())

    def __init__(
        self,
        trace: Source,
        *,
        window: int = 128,
        backfill: bool = False,
        reward: str = "slowdown",
        keys: str = "",
        part: Part = "all",
        episode_jobs: Length = 256,
        **options: Any,
    ) -> None:
        rules = {"window": window, "backfill": backfill, "reward": reward, "keys": keys}
        super().__init__(trace, rules, part, episode_jobs, options)


def _actions(actions: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords for `actions` as HDeepRM's options file has them."""
    try:
        selection: Iterable[Mapping[str, Iterable[str]]] = actions["selection"]
        pairs = [f"{job}:{core}" for entry in selection for job, cores in entry.items() for core in cores]
    except (AttributeError, KeyError, TypeError):
        pairs = []
    if not pairs:
        example = '{"selection": [{"shortest": ["high_gflops", "low_power"]}], "void": True}'
        raise UsageError(f"`actions` names no pair\nhint: write it like {example}")
    return {"pairs": pairs, "void": bool(actions.get("void"))}


class HDeepRMEnv(TraceEnv):
    """Choose an order of the queue and a way to pick cores, as in HDeepRM, or start nothing.

    - `objective`: "avg_job_slowdown", "avg_job_completion", "avg_utilization", "makespan",
      "energy_consumption" or "edp".
    - `cumulative`: rewards add up to the objective's metric, in place of HDeepRM's own levels.
    - `observation`: "minimal" (the queue), "small" (nodes and processors too) or "normal" (and cores).
    - `queue_sensitivity`: the relative change in the queue's length that shows as 0 or 1.
    - `actions`: as `{"selection": [{"shortest": ["high_gflops"]}], "void": True}`; by default all 37.
    - `limits`: the seconds, cores, MiB a core and GB/s a core that show as 1; by default the part's
      99th percentiles.

    `keys`, `part`, `episode_jobs` and other keywords are as for `PickJobEnv`.
    """

    _KIND = "hdeeprm"

    def __init__(
        self,
        trace: Source,
        *,
        objective: str = "avg_job_slowdown",
        cumulative: bool = False,
        observation: str = "normal",
        queue_sensitivity: float = 0.05,
        actions: Mapping[str, Any] | None = None,
        limits: Sequence[float] | None = None,
        keys: str = "",
        part: Part = "all",
        episode_jobs: Length = "all",
        **options: Any,
    ) -> None:
        rules = {"objective": objective, "cumulative": cumulative, "observation": observation, "keys": keys}
        rules |= {"queue_sensitivity": queue_sensitivity, "limits": limits}
        rules |= {"void": True} if actions is None else _actions(actions)
        super().__init__(trace, rules, part, episode_jobs, options)
        self._rules["limits"] = self._native.limits

    @property
    def actions(self) -> list[str]:
        """For each action, the plain policy that always takes it, or "void"."""
        return self._native.actions

    @property
    def limits(self) -> list[float]:
        """The seconds, cores, MiB a core and GB/s a core that an observation shows as 1."""
        return list(self._rules["limits"])
