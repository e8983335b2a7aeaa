"""The runs of a sweep on Dask's workers.

The inputs travel as a worker plugin, which the scheduler gives once to every worker, also to one that
joins later. A task is a list of run numbers, and its result is their lines of the journal.
"""

# Much of Dask has no annotations.
# mypy: allow-untyped-calls

import threading
import time
import uuid
from collections import deque
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, as_completed, get_worker

from . import _native
from ._errors import Error

LEAST_SECONDS = 1.0
"""How long a task should take at least, for its own cost of some milliseconds not to count."""
TASKS_A_SECOND = 100
"""Tasks grow longer on a large cluster, so that the scheduler sees no more than this."""


class Inputs(WorkerPlugin):
    """An experiment with its files. The first task on a worker reads them, and the others share that."""

    def __init__(self, parcel: bytes) -> None:
        self.parcel = parcel

    def setup(self, worker: Any) -> None:
        self.lock = threading.Lock()
        self.threads = worker.state.nthreads
        self.opened: _native.SweepWorker | None = None

    def open(self) -> _native.SweepWorker:
        with self.lock:
            if self.opened is None:
                self.opened = _native.SweepWorker(self.parcel, self.threads)
                self.parcel = b""
            return self.opened


def replay(plugin: str, numbers: list[int], seconds: float) -> tuple[str, float]:
    """The lines of as many runs as begin within `seconds`, and the time that they took."""
    inputs = get_worker().plugins[plugin]
    assert isinstance(inputs, Inputs)
    worker, began = inputs.open(), time.perf_counter()
    return worker.run(numbers, seconds), time.perf_counter() - began


class Dealer:
    """Cuts the missing runs into tasks, by how quick the last ones were."""

    def __init__(self, sweep: _native.Sweep) -> None:
        self.sweep = sweep
        self.undealt = sweep.left()
        self.first = 0
        self.returned: deque[list[int]] = deque()
        self.runs_a_second = 0.0

    def deal(self, threads: int, seconds: float) -> list[int]:
        # Tasks shrink toward the end, so that all threads finish together.
        size = max(1, min(int(self.runs_a_second * seconds), self.undealt // (4 * threads)))
        if self.returned:
            numbers = self.returned.popleft()
            if numbers[size:]:
                self.returned.appendleft(numbers[size:])
            numbers = numbers[:size]
        else:
            numbers = self.sweep.missing(self.first, size)
            self.first = numbers[-1] + 1
        self.undealt -= len(numbers)
        return numbers

    def take_back(self, numbers: list[int]) -> None:
        if numbers:
            self.returned.append(numbers)
            self.undealt += len(numbers)


def run(sweep: _native.Sweep, client: Client) -> None:
    """Has the missing runs done, and records each task's as it ends."""
    plugin = f"jobtrace-{uuid.uuid4().hex}"
    tasks: dict[Any, list[int]] = {}
    try:
        client.register_plugin(Inputs(sweep.parcel()), name=plugin)
        dealer, finished, threads, counted = Dealer(sweep), as_completed(loop=client.loop), 1, -float("inf")
        while dealer.undealt or tasks:
            if time.monotonic() > counted + LEAST_SECONDS:
                threads, counted = max(1, sum(client.nthreads().values())), time.monotonic()
            seconds = max(LEAST_SECONDS, threads / TASKS_A_SECOND)
            # One task runs on each thread and one waits, which also tells an adaptive cluster to grow.
            while dealer.undealt and len(tasks) < 2 * threads:
                numbers = dealer.deal(threads, seconds)
                task = client.submit(replay, plugin, numbers, 2 * seconds, pure=False)
                tasks[task] = numbers
                finished.add(task)
            task = next(finished)
            numbers = tasks.pop(task)
            try:
                lines, taken = task.result()
            except KilledWorker:
                # Which run is to blame is unknown, unless it was alone. That one stays missing.
                for number in numbers if len(numbers) > 1 else []:
                    dealer.take_back([number])
                continue
            sweep.record(lines)
            done = lines.count("\n")
            dealer.take_back(numbers[done:])
            dealer.runs_a_second = done / max(taken, 1e-6)
    finally:
        if client.status == "running":
            client.cancel(list(tasks))
            client.unregister_worker_plugin(plugin)
    if left := sweep.left():
        raise Error(
            f"workers died again and again during {left} of the runs, perhaps for lack of memory\n"
            "hint: finished runs are kept; once this is mended, the same call does the rest"
        )
