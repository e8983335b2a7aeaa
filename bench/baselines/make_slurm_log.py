"""Write a seeded log of a Slurm cluster with shared CPU and GPU nodes, and its slurm.conf.

python make_slurm_log.py JOBS NODES DAYS LOAD SEED FOLDER
"""

import sys
from pathlib import Path

import numpy as np

CPUS, GPUS, MIB = 64, 4, 262_144
COMMON_LIMITS = np.array([600, 1800, 3600, 7200, 14400, 28800, 43200, 86400, 172800])
CONF = """ClusterName=bench
SelectTypeParameters=CR_Core_Memory
GresTypes=gpu
PriorityWeightAge=1000
PriorityWeightFairshare=10000
PriorityWeightJobSize=1000
NodeName=c[0001-{cpu_nodes:04}] CPUs={cpus} RealMemory={mib}
NodeName=g[0001-{gpu_nodes:04}] CPUs={cpus} RealMemory={mib} Gres=gpu:{gpus}
PartitionName=batch Nodes=c[0001-{cpu_nodes:04}] Default=YES MaxTime=2-0
PartitionName=gpu Nodes=g[0001-{gpu_nodes:04}] MaxTime=2-0
"""


def write(jobs: int, nodes: int, days: int, load: float, seed: int, folder: Path) -> None:
    rng = np.random.default_rng(seed)
    gpu_nodes, span = nodes // 10, days * 86400
    on_gpus = rng.random(jobs) < 0.15
    # The part of a node that a job takes, or its number of whole nodes.
    cpu_size = np.where(rng.random(jobs) < 0.6, 2.0 ** rng.integers(-6, 0, jobs), 2 ** rng.geometric(0.4, jobs) / 2)
    gpu_size = 2.0 ** rng.choice([-2, -1, 0, 1, 2], jobs, p=[0.6, 0.15, 0.15, 0.07, 0.03])
    size = np.where(on_gpus, gpu_size, cpu_size.clip(max=nodes // 4))

    runtime = np.exp(rng.normal(7, 2, jobs))
    for members, capacity in ((on_gpus, gpu_nodes), (~on_gpus, nodes - gpu_nodes)):
        for _ in range(20):
            runtime[members] *= load * capacity * span / (size * runtime)[members].sum()
            runtime = runtime.clip(1, COMMON_LIMITS[-1])
    runtime = runtime.round().astype(int)
    guess = (runtime * (1 + rng.exponential(2, jobs))).clip(max=COMMON_LIMITS[-1])
    limit = COMMON_LIMITS[np.searchsorted(COMMON_LIMITS, guess)]

    gaps = rng.gamma(0.3, 1, jobs)
    submit = (gaps.cumsum() * span / gaps.sum()).astype(int)
    user = rng.zipf(1.3, jobs) % 300
    memory = size * MIB * rng.choice([0.25, 0.5, 1], jobs)
    amounts = (np.ceil(size), size * CPUS, size * GPUS * on_gpus, memory)
    columns = (submit, runtime, limit, user, on_gpus, *(amount.astype(int) for amount in amounts))
    rows = zip(*(column.tolist() for column in columns), strict=True)
    lines = (
        f"{job},{t},{run},{most},u{who},a{who % 20},{'gpu' if gpu else 'batch'},{n},{cpus},{gpus},{mib}\n"
        for job, (t, run, most, who, gpu, n, cpus, gpus, mib) in enumerate(rows, 1)
    )
    folder.mkdir(parents=True)
    header = "job_id,submit,runtime,time_limit,user,account,queue,nodes,cpus,gpus,memory_mib\n"
    (folder / "jobs.csv").write_text(header + "".join(lines))
    conf = CONF.format(cpu_nodes=nodes - gpu_nodes, gpu_nodes=gpu_nodes, cpus=CPUS, gpus=GPUS, mib=MIB)
    (folder / "slurm.conf").write_text(conf)


if __name__ == "__main__":
    jobs, nodes, days, load, seed, folder = sys.argv[1:]
    write(int(jobs), int(nodes), int(days), float(load), int(seed), Path(folder))
