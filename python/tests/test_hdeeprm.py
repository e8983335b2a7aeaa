"""HDeepRM-v0."""

import json

import gymnasium
import jobtrace
import numpy as np
import polars as pl
import pytest
from jobtrace.envs import Agent

PLATFORM = """version = 1
[[nodes]]
count = 2
memory = "8GiB"
processors = [{ cores = 4, gflops = 10, bandwidth = 32, watts = 80 }, { cores = 2, gflops = 20, bandwidth = 16, watts = 100 }]
"""


def make(trace, **options):
    return gymnasium.make("jobtrace/HDeepRM-v0", trace=trace, **options).unwrapped


def rows(schedule):
    return schedule.select("job_id", "start", "end", "allocation").to_polars()


@pytest.fixture
def trace(tmp_path):
    (tmp_path / "cores.toml").write_text(PLATFORM)
    random = np.random.default_rng(0)
    cpus = random.integers(1, 7, 120)
    columns = {
        "submit": random.integers(0, 40, 120).cumsum(),
        "runtime": random.integers(1, 100, 120),
        "time_limit": random.integers(50, 200, 120),
        "cpus": cpus,
        "memory_mib": cpus * random.integers(1, 2000, 120),
        "memory_bandwidth": random.integers(1, 7, 120) * 4.0,
    }
    return jobtrace.Trace(pl.DataFrame(columns), platform=tmp_path / "cores.toml")


def test_each_pair_is_a_plain_policy_too(trace):
    env = make(trace)
    assert (len(env.actions), env.actions[36]) == (37, "void")
    for action, policy in list(enumerate(env.actions))[6:36]:
        schedule = trace.simulate(Agent(lambda *_, action=action: action, env), seed=3)
        assert rows(schedule).equals(rows(trace.simulate(policy, seed=3))), policy


@pytest.mark.parametrize(
    ("objective", "figure"),
    [
        ("avg_job_slowdown", lambda it: -it["bounded_slowdown"]["mean"]),
        ("avg_job_completion", lambda it: -it["turnaround"]["mean"]),
        ("avg_utilization", lambda it: it["utilization"]["cpus"]),
        ("makespan", lambda it: -it["makespan"]),
        ("energy_consumption", lambda it: -it["energy"]["joules"]),
        ("edp", lambda it: -it["energy"]["joules"] * it["makespan"]),
    ],
)
def test_cumulative_rewards_add_up_to_the_metric(trace, play, objective, figure):
    env = make(trace, objective=objective, cumulative=objective != "edp")
    _, rewards, _ = play(env)
    assert sum(rewards) == pytest.approx(figure(env.schedule().summary()), rel=1e-9)
    assert abs(rewards[-1]) < abs(sum(rewards)) / 5
    assert env.schedule().verify(trace)


def test_an_observation_goes_node_by_node_and_ends_with_the_queue(trace):
    columns = {"submit": [0, 30], "runtime": 150, "time_limit": 200, "cpus": 1, "memory_mib": 2048}
    frame = pl.DataFrame(columns | {"memory_bandwidth": 24.0})
    actions = {"selection": [{"first": ["high_gflops"]}], "void": False}
    env = make(frame, platform=trace.platform, actions=actions, limits=(400, 4, 2048, 48), objective="makespan")
    env.reset()
    observation, gflops, *_ = env.step(0)
    idle, beside = [0, 0.05, 0], [0, 0.25, 0]
    # The core of 20 GFLOPS contends, and so does 15 where the mean core does 40 / 3.
    busy = [0.75, 1, 1 - 30 * 15 / (200 * 40 / 3)]
    nodes = [0.75, 1, *idle * 4, 0, *busy, *beside, 1, 1, *idle * 4, 1, *idle * 2]
    assert observation == pytest.approx([*nodes, *[0.5] * 5, *[0.25] * 5, *[1] * 5, *[0.5] * 5, 0.5])
    assert (gflops, env.action_space.n) == (pytest.approx(15), 1)


def test_void_lets_time_pass_until_the_last_arrival_and_is_then_given_up(trace, play):
    env = make(trace, observation="minimal", objective="avg_job_completion", head=3)
    _, rewards, _ = play(env, lambda *_: 36)
    assert rewards == [-2, *[-3] * 1001]
    with pytest.raises(jobtrace.UsageError, match="starts nothing"):
        trace.simulate(Agent(lambda *_: 36, env))


def test_an_agent_keeps_the_limits_and_the_machine_that_it_learned_on(trace):
    seen = []
    env = make(trace, observation="minimal", limits=(1e9, 1, 1, 1))
    trace.simulate(Agent(lambda observation, _: seen.append(observation[4]) or 7, env))
    assert 0 < max(seen) < 1e-6
    with pytest.raises(jobtrace.UsageError, match="use the platform that it learned on"):
        trace.simulate(Agent(lambda *_: 7, make(trace)), cpus=64)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"objective": "speed"}, "avg_job_slowdown"),
        ({"actions": {"selection": [{"first": ["fastest"]}]}}, "high_gflops"),
        ({"actions": ["first"]}, "names no pair"),
        ({"queue_sensitivity": 0}, "above 0"),
        ({"limits": [1, 2]}, "four numbers"),
        ({"cpus": 8, "gpus": 8}, "no GPUs"),
    ],
)
def test_a_bad_option_is_named(trace, options, message):
    with pytest.raises(jobtrace.Error, match=message):
        make(trace, **options)


def numbers(intervals):
    bounds = [[int(bound) for bound in part.split("-")] for part in intervals.split()]
    return [number for each in bounds for number in range(each[0], each[-1] + 1)]


def test_decisions_are_those_of_hdeeprm_itself(shared):
    folder = shared / "reference/hdeeprm"
    expected = json.loads((folder / "decisions.json").read_text())
    log = jobtrace.read(folder / "workload.json", platform=folder / "platform.json")
    limits = make(log).limits
    assert limits == pytest.approx([259200, 256, 8016 * 1000 / 1024, 24])
    # Forty jobs are queued at once. One more ends the step before any of them does.
    trace = jobtrace.Trace(
        pl.DataFrame(log)[:41].with_columns(submit=pl.Series([0.0] * 40 + [1e-6])), platform=log.platform
    )
    last_limit = pl.DataFrame(trace)["time_limit"][40]
    for detail, size in expected["observation_size"].items():
        observation, _ = make(trace, observation=detail, limits=limits).reset()
        assert observation.shape == (size,)
        assert observation[-21:] == pytest.approx(expected["minimal_observation_before"], abs=1e-6)

    # The original's high_cores prefers busy processors, against its own description.
    for decision in (it for it in expected["decisions"] if it["core"] != "high_cores"):
        rewards = {}
        for objective in [*decision["reward"], "avg_utilization"]:
            env = make(trace, objective=objective)
            env.reset()
            observation, rewards[objective], *_ = env.step(decision["action"])
        while not env.step(decision["action"])[2]:
            pass
        started = rows(env.schedule()).filter(pl.col("start") == 0)
        assert dict(zip(started["job_id"], started["allocation"], strict=True)) == decision["started"]
        busy = {core for cores in decision["started"].values() for core in numbers(cores)}
        theirs = decision["reward"]
        assert rewards["avg_utilization"] == len(busy)
        assert rewards["avg_job_completion"] == theirs["avg_job_completion"] - 1
        assert rewards["avg_job_slowdown"] == pytest.approx(theirs["avg_job_slowdown"] - 1 / last_limit)
        assert rewards["makespan"] == pytest.approx(theirs["makespan"])
        # It counts a free core beside a busy one at 15% of its watts here, and at 25% in its replays.
        extra = 0.10 * sum(beside_busy(folder, busy))
        assert rewards["energy_consumption"] == pytest.approx(theirs["energy_consumption"] - extra)


def beside_busy(folder, busy):
    """The peak watts of each free core whose processor has a busy one."""
    for processor in pl.read_csv(folder / "hierarchy.csv").iter_rows(named=True):
        cores = set(range(processor["first_core"], processor["first_core"] + processor["cores"]))
        yield from [processor["power_per_core"]] * len(cores - busy) * bool(cores & busy)
