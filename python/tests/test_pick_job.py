"""PickJob-v0."""

import gymnasium
import jobtrace
import numpy as np
import polars as pl
import pytest
from jobtrace.envs import Agent, PickJobEnv

ESTIMATE = PickJobEnv.FEATURES.index("estimate")


def make(trace, **options):
    return gymnasium.make("jobtrace/PickJob-v0", trace=trace, **options).unwrapped


def rows(schedule):
    return schedule.select("job_id", "state", "start", "end", "allocation").to_polars()


@pytest.fixture
def machines(pool, gpus, tmp_path):
    """Pools, GPU nodes, capacity that changes, and queues with nodes of their own or in common."""

    def queues(*served):
        nodes = "".join(f"[[nodes]]\ncount = 2\ngpus = 8\nqueues = {list(names)}\n" for names in served)
        (tmp_path / "queues.toml").write_text("version = 1\n" + nodes)
        frame = pl.DataFrame(gpus).with_columns(queue=pl.Series(["a", "b", "c", "a"] * 250))
        return jobtrace.Trace(frame, platform=tmp_path / "queues.toml")

    return [pool, gpus, gpus.convert(pattern=3, head=80), queues("a", "bc"), queues("ab", "ac")]


@pytest.mark.parametrize(("backfill", "policy"), [(False, "fcfs"), (True, "easy")])
def test_picking_the_oldest_job_gives_the_plain_policy(machines, play, backfill, policy):
    for trace in machines:
        env = make(trace, backfill=backfill, window=4)
        play(env, lambda *_: 0)
        assert rows(env.schedule()).equals(rows(env.episode().simulate(policy)))
        assert rows(trace.simulate(Agent(lambda *_: 0, env))).equals(rows(trace.simulate(policy)))


def test_picking_the_oldest_job_gives_fcfs_on_real_logs(shared):
    openb = {"platform": shared / "logs/openb/openb_node_list_gpu_node.csv", "rate": 1000}
    for path, options in [("swf/KTH-SP2-1996-2.swf.gz", {}), ("openb/openb_pod_list_default.csv", openb)]:
        trace = jobtrace.read(shared / "logs" / path, head=4000, **options)
        assert rows(trace.simulate(Agent(lambda *_: 0, make(trace, window=2)))).equals(rows(trace.simulate("fcfs")))


@pytest.mark.parametrize("backfill", [False, True])
def test_any_picks_give_a_possible_schedule(machines, play, backfill):
    for trace in machines:
        env = make(trace, backfill=backfill)
        play(env)
        assert env.schedule().verify(env.episode())
        assert not rows(env.schedule()).equals(rows(env.episode().simulate("easy" if backfill else "fcfs")))


@pytest.mark.parametrize(
    ("reward", "figure"),
    [
        ("wait", lambda it: -it["wait"]["mean"]),
        ("slowdown", lambda it: -it["bounded_slowdown"]["mean"]),
        ("turnaround", lambda it: -it["turnaround"]["mean"]),
        ("makespan", lambda it: -it["makespan"]),
        ("utilization", lambda it: it["utilization"].get("gpus", it["utilization"]["cpus"])),
        ("energy", lambda it: -it["energy"]["joules"]),
        ("edp", lambda it: -it["energy"]["edp"]),
    ],
)
def test_rewards_add_up_to_the_metric(pool, gpus, play, reward, figure):
    for trace, watts in [(pool, {"cpu_watts": "5,20"}), (gpus, {"gpu_watts": "50,300"})]:
        env = make(trace, reward=reward, backfill=True, **watts)
        _, rewards, info = play(env)
        assert sum(rewards) == pytest.approx(figure(env.schedule().summary()), rel=1e-9)
        assert info["metric"] == pytest.approx(abs(sum(rewards)))


def test_each_step_is_paid_what_it_cost(jobs, play):
    # Job 2 waits 99 s beside job 3 for 98 s, which then waits another 100 s.
    assert play(make(jobs, cpus=4, reward="wait"), lambda *_: 0)[1] == pytest.approx([0, -197 / 3, -100 / 3])
    slowdowns = play(make(jobs, cpus=4, reward="slowdown"), lambda *_: 0)[1]
    assert slowdowns == pytest.approx([-1 / 3, -(1.99 + 98 / 50) / 3, -(1 + 100 / 50) / 3])
    assert play(make(jobs, cpus=4, reward="energy", cpu_watts="1,2"), lambda *_: 0)[1] == pytest.approx(
        [-7, -693, -1050]
    )


def test_an_observation_holds_its_features(jobs, play):
    observations, _, _ = play(make(jobs, cpus=4, window=2), lambda *_: 0)

    def squeezed(seconds):
        return (seconds / (seconds + 14400)) ** 0.5

    assert observations[1] == pytest.approx(np.array([[1, 0, squeezed(100), 1, 0, 0, 0, 0.25, 0], [0] * 9]))
    assert observations[2][0] == pytest.approx([1, squeezed(98), squeezed(50), 0.25, 0, 0, 0, 0, 0])
    assert not observations[3].any()


def test_the_mask_marks_the_jobs_and_an_empty_place_is_the_oldest(pool, play):
    def last(observation, mask):
        assert mask.tolist() == observation[:, 0].tolist() == env.action_masks().tolist()
        return 0 if mask.all() else len(mask) - 1

    env = make(pool, window=16)
    play(env, last)
    assert rows(env.schedule()).equals(rows(env.episode().simulate("fcfs")))


@pytest.mark.parametrize("name", ["PickJob", "HDeepRM"])
@pytest.mark.parametrize("limit", [None, 50, 5000])
def test_nothing_is_seen_of_a_run_time_before_its_job_ends(name, limit):
    def seen(runtimes):
        frame = pl.DataFrame({"submit": [0, 0, 1, 2], "runtime": runtimes, "cpus": 1, "time_limit": limit})
        env = gymnasium.make(f"jobtrace/{name}-v0", trace=frame, cpus=8)
        return np.array([env.reset(seed=0)[0], env.step(7)[0], env.step(7)[0]])

    assert np.array_equal(seen([100, 200, 300, 400]), seen([900, 70, 60, 4000]))


def test_episodes_are_seeded_and_keep_to_their_part(pool):
    def ids(env, **reset):
        env.reset(**reset)
        return [int(job) for job in pl.DataFrame(env.episode())["job_id"]]

    train, test = make(pool, part="train", episode_jobs=100), make(pool, part="test", episode_jobs=100)
    assert ids(train, seed=1) == ids(train, seed=1) != ids(train)
    assert max(max(ids(train)) for _ in range(50)) <= 1200
    assert [ids(test, options={"start": start}) for start in test.starts] == np.arange(1201, 1501).reshape(
        3, -1
    ).tolist()
    assert ids(make(pool, part=(0.5, 0.6), episode_jobs="all")) == list(range(751, 901))


def test_an_episode_in_which_no_job_fits_ends_at_once(jobs, play):
    env = make(jobs, cpus=2, episode_jobs=2, part=(0, 0.6))
    assert play(env)[1] == [0]
    assert env.schedule().summary()["rejected"] == 2


def test_an_agent_is_a_policy(pool):
    def shortest(observation, mask):
        return np.argmin(observation[mask, ESTIMATE])

    comparison = pool.compare(["fcfs", Agent(shortest, make(pool, backfill=True), "short")], keep=True)
    assert comparison.summaries[1]["wait"]["mean"] < comparison.summaries[0]["wait"]["mean"]
    assert comparison.schedules["short"].verify(pool)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": 0}, "`window`"),
        ({"reward": "speed"}, "slowdown, wait"),
        ({"reward": "energy"}, "what the machine draws is not known"),
        ({"keys": "estimate=true"}, "would show run times"),
        ({"keys": "estimate=runtime"}, "would show run times"),
        ({"keys": "order=shortest"}, "does not apply"),
        ({"part": (0.9, 0.1)}, "two rising shares"),
        ({"episode_jobs": 0}, "a number of jobs"),
        ({"head": 0}, "no jobs"),
        ({"windw": 3}, "unknown keyword `windw`"),
    ],
)
def test_a_bad_option_is_named(pool, options, message):
    with pytest.raises(jobtrace.Error, match=message):
        make(pool, **options)
