"""Each operation gives what the command line gives."""

import datetime
import re
import subprocess
import sys

import jobtrace
import numpy as np
import pytest


def test_every_command_has_a_function(command):
    commands = re.findall(r"^  ([a-z-]+)  ", command("--help").split("Commands:")[1].split("Options:")[0], re.MULTILINE)
    assert len(commands) > 10
    assert [name for name in commands if not hasattr(jobtrace, name.replace("-", "_"))] == ["completions", "help"]


def test_the_command_has_the_exit_status_of_the_binary(tmp_path):
    def status(*words):
        return subprocess.run(
            [sys.executable, "-m", "jobtrace", *words], cwd=tmp_path, capture_output=True, check=False
        ).returncode

    assert [status("list", "formats"), status("summary", "absent.csv"), status("summery")] == [0, 1, 2]


def test_a_summary_is_that_of_the_command_line(jobs, command):
    expected = command("summary", jobs, "--json", "--cpus", 4)
    assert jobtrace.summary(jobs, cpus=4) == jobtrace.read(jobs).summary(cpus=4) == expected


def test_a_replay_is_a_trace_again(jobs, command):
    schedule = jobtrace.read(jobs).simulate("easy", cpus=4)
    assert schedule.summary() == command("simulate", jobs, "--policy", "easy", "--cpus", 4, "--json")
    assert schedule.summary()["wait"]["mean"] == 33
    assert schedule.verify(jobs)
    assert schedule.simulate("fcfs").summary()["wait"]["mean"] == 99


def test_a_table_is_that_of_the_command_line(pool, tmp_path, command):
    schedule = pool.simulate("easy")
    schedule.write(tmp_path / "schedule.csv")
    schedule.table("usage", every=datetime.timedelta(hours=6)).write(tmp_path / "usage.csv")
    expected = command("table", "usage", "schedule.csv", "--every", "6h", "--cpus", 128)
    assert (tmp_path / "usage.csv").read_text() == expected


def test_a_comparison_has_rows_summaries_and_schedules(jobs, command):
    comparison = jobtrace.read(jobs).compare(["fcfs", "easy"], cpus=4, keep=True)
    assert comparison.summaries == command("compare", jobs, "-p", "fcfs", "-p", "easy", "--cpus", 4, "--json")
    assert list(comparison.schedules) == ["fcfs", "easy"]
    assert len(comparison) == 2


def test_findings_are_those_of_the_command_line(jobs, command):
    plan = jobtrace.plan(jobs, goal="wait.max <= 0", vary="cpus", cpus=4)
    assert plan.details == command("plan", jobs, "--goal", "wait.max <= 0", "--vary", "cpus", "--cpus", 4, "--json")
    assert plan["answer"] == 8
    what_if = jobtrace.what_if(jobs, "cpus=+100%", cpus=4)
    assert what_if.details == command("compare", jobs, "--what-if", "cpus=+100%", "--cpus", 4, "--json")
    schedule = jobtrace.simulate(jobs, "fcfs", cpus=4)
    schedule.write(jobs.with_name("schedule.csv"))
    assert repr(schedule.explain(job=3)).startswith(
        command("explain", "schedule.csv", "--job", 3, "--cpus", 4).rstrip()
    )
    assert schedule.explain().to_polars()["policy"].to_list() == [0, 0, 98, None]


def test_replays_write_their_reports(jobs, tmp_path):
    trace, page = jobtrace.read(jobs, cpus=4), tmp_path / "page.html"
    for write, words in [
        (lambda: trace.simulate("sjf", report=page), "sjf"),
        (lambda: trace.compare(["fcfs", "easy-sjbf"], report=page), "easy-sjbf"),
        (lambda: trace.what_if("cpus=+100%", report=page), "cpus=+100%"),
        (lambda: trace.plan(goal="wait.max <= 0", vary="cpus", report=page), "wait.max"),
    ]:
        write()
        assert words in page.read_text()


def test_a_comparison_by_groups_has_a_row_for_each(jobs):
    rows = jobtrace.compare(jobs, ["fcfs", "easy"], by="user", cpus=4).to_polars()
    assert sorted(rows["user"]) == ["ann", "ann", "bob", "bob"]


def test_traces_of_one_name_are_told_apart(pool):
    schedules = [pool.simulate("fcfs"), pool.simulate("easy"), pool.simulate("easy")]
    names = [summary["trace"] for summary in jobtrace.compare(schedules).summaries]
    assert names == ["lublin (fcfs)", "lublin (easy)", "lublin (easy) 2"]


def test_an_impossible_schedule_is_false(jobs):
    verdict = jobtrace.simulate(jobs, "easy", cpus=8).verify(cpus=4)
    assert not verdict
    assert list(verdict.counts) == ["overuse"]


def test_a_figure_is_that_of_the_command_line(jobs, tmp_path, command):
    jobtrace.read(jobs).plot("cdf", of="runtime").save(tmp_path / "ours.svg")
    command("plot", "cdf", jobs, "--of", "runtime", "-o", "theirs.svg")
    assert (tmp_path / "ours.svg").read_text() == (tmp_path / "theirs.svg").read_text()


def test_a_report_names_its_traces(pool, tmp_path):
    jobtrace.report({"before": pool.simulate("fcfs"), "after": pool.simulate("easy")}, tmp_path / "report.html")
    assert "<title>before, after" in (tmp_path / "report.html").read_text()


def test_a_platform_may_be_an_object_or_a_file(gpus, tmp_path):
    machine = jobtrace.platform(nodes=8, gpus_per_node=8, cpus_per_node=64)
    machine.write(tmp_path / "machine.toml")
    by_object = gpus.simulate("easy", platform=machine)
    assert by_object == gpus.simulate("easy", platform=tmp_path / "machine.toml")
    assert by_object.platform == machine != gpus.platform


def test_keywords_take_pythons_own_values(tmp_path):
    path = tmp_path / "odd.csv"
    path.write_text("when,length,width\n2024-03-01 10:00,1,2\n2024-03-02 10:00,2,3\n2024-03-03 10:00,3,-\n")
    trace = jobtrace.read(path, from_="csv", map={"submit": "when", "runtime": "length:h", "cpus": "width"}, head=None)
    later = trace.convert(since=datetime.date(2024, 3, 2), head=np.int64(2), rebase=False, anonymize=False)
    assert later.summary()["jobs"] == 2
    assert trace.summary(where=["cpus > 2", "runtime > 1h"])["cpu_hours"] == 6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cpu": 4}, "unknown keyword `cpu`\nhint: did you mean `cpus`"),
        ({"head": -1}, "invalid value '-1' for `head`: "),
        ({"anonymize": "yes"}, "`anonymize` is True or False"),
        ({"load": 0.5, "rate": 3}, "`load` cannot be used with `rate`"),
        ({"map": "submit=x"}, "pass it to jobtrace.read"),
        ({"threads": 0}, "`threads`"),
    ],
)
def test_a_bad_keyword_is_named(pool, options, message):
    with pytest.raises(jobtrace.UsageError, match=message):
        pool.summary(**options)


def test_an_argument_of_the_wrong_type_is_our_error_too(pool):
    for call in [pool.table, pool.plot, pool.write, pool.select, pool.report, jobtrace.list, jobtrace.generate]:
        with pytest.raises(jobtrace.UsageError, match="int"):
            call(3)


def test_errors_have_their_kind_and_place(tmp_path):
    with pytest.raises(FileNotFoundError) as missing:
        jobtrace.read(tmp_path / "absent.csv")
    assert isinstance(missing.value, jobtrace.Error)
    (tmp_path / "bad.csv").write_text("submit,runtime,cpus\n0,1,1\n0,soon,1\n")
    with pytest.raises(jobtrace.InputError, match=r"bad.csv, line 3, column `runtime`"):
        jobtrace.read(tmp_path / "bad.csv")
    with pytest.raises(jobtrace.UsageError, match="cannot be read from this int"):
        jobtrace.read(7)


def test_nothing_made_from_a_log_replaces_it(jobs):
    before, schedule = jobs.read_text(), jobtrace.simulate(jobs, cpus=4)
    for write in [schedule.write, schedule.table("usage").write, lambda path: schedule.plot("gantt").save(path, "svg")]:
        with pytest.raises(jobtrace.Error, match="would replace an input"):
            write(jobs)
    assert jobs.read_text() == before


def test_a_display_is_short_and_keeps_text_as_text(pool, tmp_path):
    (tmp_path / "odd.csv").write_text("name,submit,runtime,cpus\n<script>,0,1,1\n")
    html = jobtrace.read(tmp_path / "odd.csv")._repr_html_()
    assert "&lt;script&gt;" in html
    assert "<script>" not in html
    lines = repr(pool).splitlines()
    assert lines[0] == "Trace lublin: 1,500 jobs"
    assert len([line for line in lines if not line.startswith("note")]) == 13
    assert repr(pool.convert(head=0)).startswith("Trace lublin: 0 jobs")
