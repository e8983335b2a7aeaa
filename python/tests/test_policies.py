"""Policies that are written in Python."""

import traceback

import jobtrace
import numpy as np
import polars as pl
import pytest


def starts(schedule):
    return schedule.select("job_id", "start", "end", "allocation").to_polars()


def in_order(state, order):
    for job in order:
        if not state.fits(job):
            break
        state.start(job)


def fcfs(state):
    in_order(state, range(len(state.queue)))


class Shortest:
    keys = "estimate=last2,place=emptiest"

    def schedule(self, state):
        in_order(state, np.argsort(state.queue.estimate, kind="stable"))


def easy(state):
    """For a pool of CPUs."""
    queue, shadow, spare = state.queue, None, 0
    for job in range(len(queue)):
        if shadow is None and not state.fits(job):
            running = state.running
            free = state.free.cpus + np.cumsum(running.cpus)
            shadow = running.remaining[np.argmax(free >= queue.cpus[job])]
            spare = free[running.remaining <= shadow][-1] - queue.cpus[job]
        elif shadow is None or (state.fits(job) and (queue.estimate[job] <= shadow or queue.cpus[job] <= spare)):
            state.start(job)
            spare -= queue.cpus[job] if shadow is not None and queue.estimate[job] > shadow else 0


def test_the_built_in_policies_can_be_written_in_python(pool, gpus):
    assert starts(pool.simulate(easy)).equals(starts(pool.simulate("easy")))
    for trace in [pool, gpus, gpus.convert(pattern=3, head=40), pool.convert(nodes=16, cpus_per_node=8, head=500)]:
        assert starts(trace.simulate(fcfs)).equals(starts(trace.simulate("fcfs")))
    assert starts(gpus.simulate(Shortest())).equals(starts(gpus.simulate(f"sjf:{Shortest.keys}")))


def test_a_depth_bounds_the_queue_but_not_the_pass(pool):
    class Nearsighted:
        keys, longest = "depth=2", 0

        def schedule(self, state):
            self.longest = max(self.longest, len(state.queue))
            fcfs(state)

    policy = Nearsighted()
    assert starts(pool.simulate(policy)).equals(starts(pool.simulate("fcfs")))
    assert policy.longest == 2


def test_a_state_shows_the_queue_the_runs_and_the_nodes(jobs):
    seen = {}

    def policy(state):
        if state.now == 2:
            queue, running = state.queue, state.running
            seen["queue"] = np.array([queue.row, queue.user, queue.cpus, queue.wait, queue.estimate]).T.tolist()
            seen["running"] = np.array([running.row, running.cpus, running.elapsed, running.remaining]).T.tolist()
            seen["machine"] = state.free.cpus, state.capacity.cpus, state.nodes.cpus.tolist(), len(state.nodes.names)
        fcfs(state)

    jobtrace.simulate(jobs, policy, nodes=1, cpus_per_node=4)
    assert seen == {
        "queue": [[1, 2, 4, 1, 100], [2, 1, 1, 0, 50]],
        "running": [[0, 3, 2, 98]],
        "machine": (1, 4, [1], 1),
    }


def test_a_policy_may_choose_nodes(gpus):
    def last_first(state):
        nodes = np.arange(len(state.nodes))[::-1]
        for job in range(len(state.queue)):
            if state.fits(job, nodes):
                state.start(job, [*nodes, *nodes])

    schedule = gpus.simulate(last_first)
    assert schedule.verify(gpus)
    assert schedule.summary()["started"] == gpus.simulate("fcfs").summary()["started"]
    assert starts(schedule)["allocation"][0].startswith(last_node(gpus))


def last_node(trace):
    names = []
    trace.convert(head=1).simulate(lambda state: names.extend(state.nodes.names) or fcfs(state))
    assert len(names) == 4
    return names[-1]


def test_a_node_that_a_job_may_not_use_is_refused(tmp_path):
    nodes = "".join(f'[[nodes]]\nname = "{kind}"\ngpus = 8\ngpu_type = "{kind}"\n' for kind in ["T4", "V100"])
    (tmp_path / "machine.toml").write_text("version = 1\n" + nodes)
    frame = pl.DataFrame({"submit": [0], "runtime": [1], "gpus": [1], "gpu_type": ["V100"]})
    with pytest.raises(jobtrace.UsageError, match="does not fit on the chosen nodes"):
        jobtrace.simulate(frame, lambda state: state.start(0, 0), platform=tmp_path / "machine.toml")


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (lambda state: state.start(0), "job 2 does not fit at 1: it needs 4 CPUs, with 1 CPU"),
        (lambda state: state.start(0) or state.start(0), "job 1 is not waiting"),
        (lambda state: state.start(1), "the queue has no job 1"),
        (lambda state: state.start(-1), "the queue has no job -1"),
        (lambda state: state.start(0.5), "0.5 is no job"),
        (lambda state: state.start(10**30), "is no job"),
        (lambda state: state.start(0, [1]), "there is no node 1"),
        (lambda state: state.start(0, []), "does not fit on the chosen nodes"),
        (lambda state: state.wake_in(float("nan")), "only be woken later"),
        (lambda state: state.wake_in(float("inf")), "only be woken later"),
        (lambda state: [0], "start jobs with state.start"),
        (lambda state: None, "starts nothing, though job 1 waits"),
        (lambda state: state.wake_in(60), "starts nothing, though job 1 waits"),
        (Shortest, "is no policy"),
        (7, "is no policy"),
        (type("Bossy", (Shortest,), {"keys": "preempt=srtf"})(), "does not apply to Bossy"),
    ],
)
def test_each_choice_is_checked(jobs, policy, message):
    with pytest.raises(jobtrace.UsageError, match=message):
        jobtrace.simulate(jobs, policy, cpus=4)


def test_a_policy_that_starts_nothing_ends_while_capacity_keeps_changing(gpus):
    with pytest.raises(jobtrace.UsageError, match="starts nothing"):
        gpus.simulate(lambda state: None, head=5, pattern=3)


def test_a_policy_may_wait_on_purpose(jobs):
    def hourly(state):
        if state.now % 3600:
            state.wake_in(3600 - state.now % 3600)
        else:
            fcfs(state)

    assert starts(jobtrace.simulate(jobs, hourly, cpus=4))["start"].to_list() == [0, 3600, 7200, None]


def test_a_state_is_of_no_use_after_its_pass(jobs):
    states = []
    jobtrace.simulate(jobs, lambda state: states.append(state) or fcfs(state), cpus=4)
    with pytest.raises(jobtrace.UsageError, match="this pass is over"):
        states[0].start(0)


def test_an_exception_reaches_the_user_with_its_traceback(pool):
    def faulty(state):
        return 1 / (len(state.queue) - 1)

    with pytest.raises(ZeroDivisionError) as caught:
        pool.compare(["easy", faulty])
    assert traceback.extract_tb(caught.tb)[-1].name == "faulty"


def test_a_policy_is_compared_like_any_other(pool, gpus):
    comparison = pool.compare([fcfs, "fcfs", Shortest()], keep=True, warmup=100)
    assert list(comparison.schedules) == ["fcfs", "fcfs 2", "Shortest"]
    assert comparison.summaries[0]["wait"] == comparison.summaries[1]["wait"] != comparison.summaries[2]["wait"]
    rows = jobtrace.compare([pool, gpus], [named("mine"), "sjf"]).to_polars().select("trace", "policy").rows()
    assert rows == [("lublin", "mine"), ("lublin", "sjf"), ("gpu", "mine"), ("gpu", "sjf")]
    assert len(pool.compare(fcfs)) == 1


def named(name):
    return type("Named", (), {"name": name, "schedule": staticmethod(fcfs)})()


def test_a_policy_is_reset_before_each_replay(jobs):
    class Counting:
        def reset(self):
            self.passes = 0

        def schedule(self, state):
            self.passes += 1
            fcfs(state)

    policy = Counting()
    jobtrace.compare([jobs, jobs], policy, cpus=4)
    assert policy.passes == 5
