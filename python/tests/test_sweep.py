"""Sweeps, here and on a Dask cluster of processes on loopback."""

import itertools
import os
import signal

import jobtrace
import pytest
from distributed import Client, LocalCluster

EXPERIMENT = """
traces = ["../logs/log.csv"]
platforms = ["machine.toml"]
policies = ["fcfs", "easy"]
loads = [0.5, 0.7]
resample = "weeks:period=1d"
seeds = {}
"""


@pytest.fixture
def experiment(tmp_path):
    """Writes an experiment with so many seeds, and gives its path."""
    for folder in ["logs", "study"]:
        (tmp_path / folder).mkdir()
    jobtrace.generate("lublin", jobs=400, cpus=32, load=0.6).write(tmp_path / "logs/log.csv")
    (tmp_path / "study/machine.toml").write_text("version = 1\n[[nodes]]\ncount = 1\ncpus = 32\n")

    def write(seeds, old="", new=""):
        path = tmp_path / "study/experiment.toml"
        path.write_text(EXPERIMENT.format(seeds).replace(old, new))
        return path

    return write


@pytest.fixture(scope="module")
def client():
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=2, **loopback) as cluster, Client(cluster) as client:
        yield client


def tables(folder):
    return [(folder / name).read_bytes() for name in ["runs.csv", "summary.csv"]]


def journal(folder):
    lines = [line for path in folder.glob("journal/*") for line in path.read_text().splitlines()]
    return sorted(int(line.split("\t")[1]) for line in lines)


def test_a_sweep_is_the_commands_and_gives_its_summary(experiment, command, tmp_path):
    path = experiment(5)
    assert jobtrace.sweep(path, dry_run=True).runs == 20
    assert jobtrace.sweep(path, output=tmp_path / "ours", shard="1/2").ran == 10
    result = jobtrace.sweep(path, output=tmp_path / "ours", report=tmp_path / "report.html")
    assert (result.runs, result.kept, result.ran, len(result)) == (20, 10, 10, 4)
    assert "mean_wait_diff_low" in result.columns
    assert "is better by" in (tmp_path / "report.html").read_text()
    assert b"Offered load" in jobtrace.plot("sweep", tmp_path / "ours").render()
    command("sweep", path, "-o", "theirs", "--threads", 1)
    assert tables(tmp_path / "ours") == tables(tmp_path / "theirs")
    assert jobtrace.sweep(path, output=tmp_path / "ours", merge=True) == result
    with pytest.raises(jobtrace.InputError, match="did you mean `loads`"):
        jobtrace.sweep(experiment(5, "loads", "laods"), output=tmp_path / "other")


def test_dask_gives_the_same_bytes_and_leaves_nothing_on_its_workers(experiment, client, tmp_path):
    path, plugins = experiment(10), client.run(lambda dask_worker: sorted(dask_worker.plugins))
    jobtrace.sweep(path, output=tmp_path / "here", threads=1)
    jobtrace.sweep(path, output=tmp_path / "there", shard="2/4")
    assert jobtrace.sweep(path, output=tmp_path / "there", client=client).ran == 30
    assert tables(tmp_path / "there") == tables(tmp_path / "here")
    assert journal(tmp_path / "there") == list(range(40))
    assert client.run(lambda dask_worker: sorted(dask_worker.plugins)) == plugins


def test_a_run_that_fails_on_dask_is_recorded_and_raised(experiment, client, tmp_path):
    with pytest.raises(jobtrace.InputError, match="4 of 8 runs failed"):
        jobtrace.sweep(experiment(2, "easy", "easy:estimate=nothing"), output=tmp_path / "out", client=client)
    assert len((tmp_path / "out/runs.csv").read_text().splitlines()) == 9


def test_killed_workers_lose_nothing_and_their_successors_need_no_files(experiment, client, tmp_path, monkeypatch):
    path, out = experiment(10), tmp_path / "out"
    jobtrace.sweep(path, output=tmp_path / "here")
    workers, submit, count = client.run(os.getpid).values(), client.submit, itertools.count()

    def submit_and_kill(*arguments, **keywords):
        task = submit(*arguments, **keywords)
        if next(count) == 12:
            assert 0 < len(journal(out)) < 40
            (tmp_path / "logs/log.csv").unlink()
            for worker in workers:
                os.kill(worker, signal.SIGKILL)
        return task

    monkeypatch.setattr(client, "submit", submit_and_kill)
    assert jobtrace.sweep(path, output=out, client=client).ran == 40
    assert next(count) > 12
    assert tables(out) == tables(tmp_path / "here")
    assert journal(out) == list(range(40))
