"""Draw a schedule as Evalys' manual does.

python evalys_gantt.py jobs.csv gantt.png
"""

import sys

import matplotlib

matplotlib.use("Agg")

from evalys.jobset import JobSet
from evalys.visu.gantt import plot_gantt
from matplotlib import pyplot

plot_gantt(JobSet.from_csv(sys.argv[1]))
pyplot.savefig(sys.argv[2])
