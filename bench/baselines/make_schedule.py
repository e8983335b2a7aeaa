"""Write a seeded schedule with numbered resources, in the layout of Batsim's jobs CSV.

    python make_schedule.py JOBS RESOURCES SEED > jobs.csv

Jobs start in order of arrival, each on the lowest free resources, at an offered load of about 0.6.
"""

import heapq
import random
import sys
from itertools import groupby

HEADER = (
    "job_id,workload_name,submission_time,requested_number_of_resources,requested_time,success,"
    "starting_time,execution_time,finish_time,waiting_time,turnaround_time,stretch,allocated_resources"
)
SIZES = (1, 1, 1, 2, 2, 4, 4, 8, 16, 32)
MEAN_RUNTIME = 1800
LOAD = 0.6


def interval_set(resources: list[int]) -> str:
    runs = ([number for _, number in run] for _, run in groupby(enumerate(resources), lambda it: it[1] - it[0]))
    return " ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def main(jobs: int, resources: int, seed: int) -> None:
    draw = random.Random(seed)
    rate = LOAD * resources / (MEAN_RUNTIME * sum(SIZES) / len(SIZES))
    free = list(range(resources))
    running: list[tuple[int, list[int]]] = []
    submit = start = 0
    print(HEADER)
    for job in range(jobs):
        submit += round(draw.expovariate(rate))
        size, runtime = draw.choice(SIZES), 1 + round(draw.expovariate(1 / MEAN_RUNTIME))
        start = max(start, submit)
        while running and (running[0][0] <= start or len(free) < size):
            end, released = heapq.heappop(running)
            start = max(start, end)
            for resource in released:
                heapq.heappush(free, resource)
        held = [heapq.heappop(free) for _ in range(size)]
        end = start + runtime
        heapq.heappush(running, (end, held))
        times = f"{start},{runtime},{end},{start - submit},{end - submit},{(end - submit) / runtime:.6f}"
        print(f"{job},w,{submit},{size},{2 * runtime},1,{times},{interval_set(held)}")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*map(int, sys.argv[1:]))
