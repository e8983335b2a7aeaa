"""What holds for both environments, and for their vectors."""

import copy
import pickle
import subprocess
import sys

import gymnasium
import jobtrace
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

BOTH = pytest.mark.parametrize("name", ["jobtrace/PickJob-v0", "jobtrace/HDeepRM-v0"])


@BOTH
@pytest.mark.filterwarnings("error")
def test_gymnasiums_checker_passes(name, pool):
    check_env(gymnasium.make(name, trace=pool).unwrapped)


@pytest.mark.parametrize("modules", ["jobtrace, gymnasium", "gymnasium, jobtrace"])
def test_environments_are_registered_in_either_order_of_imports(modules):
    subprocess.run([sys.executable, "-c", f"import {modules}; gymnasium.spec('jobtrace/PickJob-v0')"], check=True)


def test_the_package_imports_none_of_its_extras():
    code = "import jobtrace, sys; sys.exit(len({'gymnasium', 'numpy', 'pandas', 'polars'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)


def walk(envs, steps, seed=None):
    random = np.random.default_rng(0)
    first = [] if seed is None else [envs.reset(seed=seed)]
    return first + [envs.step(random.integers(0, 37, getattr(envs, "num_envs", None))) for _ in range(steps)]


@BOTH
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize(("mode", "threads"), [("sync", 1), ("async", 2)])
def test_a_vector_gives_what_gymnasiums_own_gives(name, mode, threads, pool):
    options = {"trace": pool, "episode_jobs": 12, "threads": threads}
    ours = gymnasium.make_vec(name, 3, **options)
    assert isinstance(ours, jobtrace.envs.TraceVectorEnv)
    steps = walk(ours, 60, seed=5)
    theirs = gymnasium.make_vec(name, 3, mode, **options)
    assert data_equivalence(steps, walk(theirs, 60, seed=5), exact=True)
    theirs.close()
    assert sum(step[2].sum() for step in steps[1:]) > 5


@BOTH
def test_a_copy_goes_on_where_the_original_was(name, pool):
    for env in [gymnasium.make(name, trace=pool), gymnasium.make_vec(name, 2, trace=pool, episode_jobs=20)]:
        assert data_equivalence(walk(pickle.loads(pickle.dumps(env)), 3, seed=1), walk(env, 3, seed=1))
        walk(env, 30)
        copies = [pickle.loads(pickle.dumps(env)), copy.deepcopy(env)]
        expected = [*walk(env, 30), env.reset()]
        assert all(data_equivalence([*walk(each, 30), each.reset()], expected, exact=True) for each in copies)


@BOTH
def test_misuse_is_an_error_that_spoils_nothing(name, pool, play):
    env, envs = gymnasium.make(name, trace=pool, episode_jobs=5).unwrapped, gymnasium.make_vec(name, 2, trace=pool)

    def refused(message, call, *arguments, **keywords):
        with pytest.raises(jobtrace.UsageError, match=message):
            call(*arguments, **keywords)

    refused("reset", env.step, 0)
    refused("reset", envs.step, [0, 0])
    refused("no episode starts at job 5000", env.reset, options={"start": 5000})
    env.reset()
    envs.reset()
    for action in [-1, 1000, 10**30, 0.5, None]:
        refused("there is no action", env.step, action)
    refused("has not ended", env.schedule)
    refused("2 environments, and 3 actions", envs.step, [0, 0, 0])
    refused("there is no action -1", envs.step, [0, -1])
    refused("whole numbers", envs.step, [0.5, 0])
    refused("from 1 to", gymnasium.make_vec, name, 10**12, trace=pool)
    play(env)
    refused("reset", env.step, 0)
    assert envs.step([0, 0])[0] in envs.observation_space
