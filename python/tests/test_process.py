"""Pickles, forks, threads and signals."""

import copy
import multiprocessing
import os
import pickle
import signal
import threading
import time

import jobtrace
import pytest


def again(value):
    return pickle.loads(pickle.dumps(value))


def test_a_pickled_trace_loses_nothing(pool, gpus):
    dated = pool.convert(origin="2024-03-01", timezone="Europe/Paris", since="1d", until="3d")
    for trace in [pool, dated, gpus.simulate("tiresias"), gpus.convert(node_watts="100,400", pattern=3)]:
        assert again(trace) == trace
    assert again(pool) != dated
    assert copy.deepcopy(pool) is pool


def test_results_pickle(pool):
    comparison, figure = pool.compare(["fcfs", "easy"], keep=True), pool.plot("cdf")
    assert again(comparison) == comparison
    assert again(comparison).schedules == comparison.schedules
    assert again(pool.platform) == pool.platform
    assert again(figure).render("pdf") == figure.render("pdf")
    with pytest.raises(jobtrace.UsageError) as caught:
        pool.simulate("eazy")
    assert str(again(caught.value)) == str(caught.value)


def test_a_pickle_holds_no_name_that_was_filtered_out(jobs):
    assert b"bob" not in pickle.dumps(jobtrace.read(jobs, where="job_id == 1"))


def mean_wait(trace):
    return trace.compare(["easy", "fcfs"]).summaries[0]["wait"]["mean"]


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_child_process_works_after_the_parent_has(pool, method):
    expected = mean_wait(pool)
    with multiprocessing.get_context(method).Pool(1) as children:
        assert children.apply_async(mean_wait, [pool]).get(timeout=60) == expected


def test_ctrl_c_stops_long_work_while_other_threads_run(pool):
    # It would take hours, and the timer's thread needs the GIL to send the signal.
    overloaded = jobtrace.generate("lublin", jobs=200_000, cpus=128, load=50)
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        overloaded.simulate("conservative:order=wfp3,factor=3")
    before = time.process_time()
    time.sleep(0.3)
    assert time.process_time() - before < 0.05, "the replay goes on"
    assert pool.simulate("easy").summary()["started"] == 1500
