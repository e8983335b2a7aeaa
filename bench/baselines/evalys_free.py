"""Evalys' free slots or fragmentation of a schedule; prints the seconds that the work itself took.

    python evalys_free.py free-slots|fragmentation JOBS.csv

The time leaves out starting Python and importing Evalys. Its `fragmentation` fails on pandas 2.2, so
this stops at the gaps from which that would be summed.
"""

import sys
import time

from evalys.jobset import JobSet

if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    began = time.perf_counter()
    jobs = JobSet.from_csv(sys.argv[2])
    {"free-slots": jobs.free_slots, "fragmentation": jobs.free_resources_gaps}[sys.argv[1]]()
    print(time.perf_counter() - began)
