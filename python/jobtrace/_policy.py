"""Policies that are written in Python."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from . import _native
from ._errors import UsageError

if TYPE_CHECKING:
    from ._state import State
    from .envs import Agent


class Scheduler(Protocol):
    """A policy of your own. A plain function of the state is one too.

    It may have a `name`, and `keys` such as "estimate=last2,place=first". A replay calls `reset()`
    first, if there is one.
    """

    def schedule(self, state: State, /) -> None:
        """Starts the jobs that are to start now. It is called whenever jobs wait and something has happened."""


Policy: TypeAlias = "str | Scheduler | Callable[[State], None] | Agent"
"""A name with keys, such as "easy:order=shortest", or a policy of your own."""


def general(options: dict[str, Any]) -> dict[str, Any]:
    """The keywords that every operation takes."""
    return {name: options.get(name) for name in ["seed", "threads"]}


def replay(trace: _native.Trace, policy: Any, options: dict[str, Any]) -> _native.Trace:
    """The schedule of a trace under a policy that is no name."""
    from ._state import State

    if hasattr(policy, "_replay_whole"):
        schedule: _native.Trace = policy._replay_whole(trace, general(options))
        return schedule
    decide = getattr(policy, "schedule", policy)
    if isinstance(policy, type) or not callable(decide):
        raise UsageError(f"{policy!r} is no policy\nhint: pass a name, a function, or an object with `schedule(state)`")
    name = getattr(policy, "name", getattr(policy, "__name__", type(policy).__name__))
    keys = getattr(policy, "keys", "")
    session = _native.Replay(trace, str(name), "" if callable(keys) else str(keys), general(options))
    if hasattr(policy, "reset"):
        policy.reset()
    while session.next_pass():
        state = State(session)
        if decide(state) is not None:
            raise UsageError(f"{name} returns something, which nothing reads\nhint: start jobs with state.start(job)")
        state._open = None
    return session.schedule()
