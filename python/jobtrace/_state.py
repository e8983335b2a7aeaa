"""What a policy of the user's sees, and what it may do."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import UsageError

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]


class Resources(NamedTuple):
    """Amounts of resources; 0 where the platform does not state one."""

    cpus: float
    gpus: float
    memory_mib: float


class _Jobs:
    cpus: Floats
    gpus: Floats
    memory_mib: Floats

    def __init__(self, columns: bytearray) -> None:
        self._columns = np.frombuffer(columns).reshape(7, -1)
        self.cpus, self.gpus, self.memory_mib = self._columns[2], self._columns[3], self._columns[4]

    @property
    def row(self) -> Integers:
        """The place of each job among those of the trace, for looking up anything else about it."""
        return np.asarray(self._columns[0], np.int64)

    @property
    def user(self) -> Integers:
        """A small number for each user; 0 if unknown."""
        return np.asarray(self._columns[1], np.int64)

    def __len__(self) -> int:
        return len(self.cpus)


class Queue(_Jobs):
    """The jobs that waited when the pass began, oldest first: an array for each property."""

    wait: Floats
    """The seconds since each arrived."""
    estimate: Floats
    """The seconds that each is expected to run."""

    def __init__(self, columns: bytearray) -> None:
        super().__init__(columns)
        self.wait, self.estimate = self._columns[5], self._columns[6]


class Running(_Jobs):
    """The running jobs, in the order in which they are expected to end: an array for each property."""

    elapsed: Floats
    """The seconds since each started."""
    remaining: Floats
    """The seconds until each is expected to end."""

    def __init__(self, columns: bytearray) -> None:
        super().__init__(columns)
        self.elapsed, self.remaining = self._columns[5], self._columns[6]


class Nodes:
    """What is free on each node: an array for each resource. A pool is one node."""

    cpus: Floats
    gpus: Floats
    memory_mib: Floats

    def __init__(self, replay: _native.Replay) -> None:
        self._replay = replay
        self._places, self.cpus, self.gpus, self.memory_mib = np.frombuffer(replay.nodes()).reshape(4, -1)

    @property
    def names(self) -> list[str]:
        """Their names in the platform."""
        names = self._replay.node_names()
        return [names[int(place)] for place in self._places]

    def __len__(self) -> int:
        return len(self.cpus)


def _place(number: SupportsIndex, what: str) -> int:
    try:
        place = operator.index(number)
    except TypeError:
        place = None
    if place is None or isinstance(number, bool) or abs(place) >> 62:
        raise UsageError(f"{number!r} is no {what}\nhint: give its place in the arrays, as a whole number")
    return place


def _nodes(nodes: SupportsIndex | Iterable[SupportsIndex] | None) -> list[int] | None:
    return None if nodes is None else [_place(node, "node") for node in _each(nodes)]


def _each(nodes: SupportsIndex | Iterable[SupportsIndex]) -> Iterable[SupportsIndex]:
    return nodes if isinstance(nodes, Iterable) else [nodes]


class State:
    """One instant of a replay, as a policy sees it. Jobs are named by their places in `queue`.

    Nodes that share no jobs with the others, such as those of a queue of their own, get passes of
    their own. No run time can be seen here.
    """

    def __init__(self, replay: _native.Replay) -> None:
        self._open: _native.Replay | None = replay

    @property
    def _replay(self) -> _native.Replay:
        if self._open is None:
            raise UsageError("this pass is over\nhint: use a state only in the call that it is given to")
        return self._open

    @cached_property
    def queue(self) -> Queue:
        """The waiting jobs. It stays the same through the pass, whatever is started."""
        return Queue(self._replay.queue())

    @property
    def now(self) -> float:
        """The time in seconds; dates count from 1970."""
        return self._replay.now()

    @property
    def running(self) -> Running:
        """The jobs that run now."""
        return Running(self._replay.running())

    @property
    def free(self) -> Resources:
        """All that is free now."""
        return Resources(*self._replay.free())

    @property
    def capacity(self) -> Resources:
        """All that the nodes have."""
        return Resources(*self._replay.capacity())

    @property
    def nodes(self) -> Nodes:
        """What is free now on each node."""
        return Nodes(self._replay)

    def _job(self, job: SupportsIndex) -> int:
        _ = self.queue
        return _place(job, "job")

    def fits(self, job: SupportsIndex, nodes: SupportsIndex | Iterable[SupportsIndex] | None = None) -> bool:
        """Whether there is room for a job now, anywhere or on these nodes."""
        return self._replay.fits(self._job(job), _nodes(nodes))

    def start(self, job: SupportsIndex, nodes: SupportsIndex | Iterable[SupportsIndex] | None = None) -> None:
        """Starts a job. Given nodes, it takes as many of them as it needs, in their order.

        Raises `UsageError` if the job has been started already or does not fit.
        """
        self._replay.start(self._job(job), _nodes(nodes))

    def wake_in(self, seconds: float) -> None:
        """Asks for another pass after so long, even if nothing happens by then."""
        self._replay.wake_in(seconds)
