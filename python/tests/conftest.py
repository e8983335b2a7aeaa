import json
import os
import subprocess
import sys
from pathlib import Path

import jobtrace
import numpy as np
import pytest

JOBS = """job_id,user,submit,runtime,time_limit,cpus
1,ann,0,100,100,3
2,bob,1,100,100,4
3,ann,2,50,50,1
4,bob,3,,60,1
"""


@pytest.fixture
def jobs(tmp_path):
    """Three jobs for four CPUs, of which the third can backfill, and one that never ran."""
    path = tmp_path / "jobs.csv"
    path.write_text(JOBS)
    return path


@pytest.fixture(scope="session")
def pool():
    return jobtrace.generate("lublin", jobs=1500, cpus=128, load=0.9, seed=1)


@pytest.fixture(scope="session")
def gpus():
    return jobtrace.generate("gpu", jobs=1000, nodes=4, gpus_per_node=8, cpus_per_node=64, load=0.8, seed=1)


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("JOBTRACE_DATA", "/nowhere"))
    if not (folder / "logs").is_dir():
        pytest.skip("needs the public logs")
    return folder


@pytest.fixture
def command(tmp_path):
    """Runs the command line, and gives its output; with --json, parsed."""

    def run(*words):
        line = [sys.executable, "-m", "jobtrace", *map(str, words)]
        output = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
        return json.loads(output) if "--json" in words else output

    return run


@pytest.fixture
def play():
    """Plays an episode, by default at random. Gives its observations, its rewards and its last info."""

    def run(env, act=None, seed=0):
        random = np.random.default_rng(seed)
        observation, info = env.reset(seed=seed)
        observations, rewards, over = [observation], [], False
        while not over:
            mask = info["action_mask"]
            action = act(observation, mask) if act else random.integers(mask.sum())
            observation, reward, terminated, truncated, info = env.step(action)
            observations.append(observation)
            rewards.append(reward)
            over = terminated or truncated
        assert all(observation in env.observation_space for observation in observations)
        return observations, rewards, info

    return run
