"""Traces and tables to and from pandas, Polars and Arrow."""

import datetime

import jobtrace
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

LIBRARIES = pytest.mark.parametrize("to_frame", [pl.DataFrame, pa.table, lambda it: it.to_pandas()])


@LIBRARIES
def test_a_schedule_comes_back_from_a_frame_as_it_was(to_frame, pool, gpus, tmp_path):
    dated = pool.convert(origin="2024-03-30", timezone="Europe/Paris")
    for trace in [pool.simulate("easy"), dated, gpus.simulate("tiresias")]:
        trace.write(tmp_path / "before.csv")
        jobtrace.Trace(to_frame(trace)).write(tmp_path / "after.csv")
        assert (tmp_path / "after.csv").read_text() == (tmp_path / "before.csv").read_text()


def test_arrow_keeps_the_platform_and_the_policy(gpus):
    schedule = gpus.simulate("easy")
    again = jobtrace.Trace(schedule.to_arrow())
    assert again.platform == schedule.platform
    assert again.summary()["policy"] == "easy"


def test_a_frame_has_numbers_in_the_units_of_the_csv_and_nulls_for_unknowns(jobs):
    frame = jobtrace.simulate(jobs, "easy", cpus=4).select("job_id", "user", "start", "wait").to_polars()
    assert frame.rows() == [("1", "ann", 0, 0), ("2", "bob", 100, 99), ("3", "ann", 2, 0), ("4", "bob", None, None)]


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_users_own_frame_is_read_with_its_types(library):
    when = [datetime.datetime(2024, 3, 1, 10), datetime.datetime(2024, 3, 1, 11)]
    frame = library({"when": when, "runtime": [datetime.timedelta(hours=2)] * 2, "cpus": [4, 4], "team": ["a", None]})
    schedule = jobtrace.simulate(frame, "fcfs", map={"submit": "when"}, cpus=4)
    assert schedule.select("start", "wait", "team").to_polars().rows() == [
        (when[0], 0, "a"),
        (datetime.datetime(2024, 3, 1, 12), 3600, None),
    ]


def test_only_an_index_with_a_name_is_a_column(pool):
    frame = pool.to_pandas()
    wide = frame[frame.cpus > 8]
    assert jobtrace.Trace(wide).columns == jobtrace.Trace(wide.set_index("job_id")).columns == pool.columns
    assert len(jobtrace.Trace(wide)) == len(wide)


def test_an_id_of_64_bits_keeps_its_digits():
    frame = pl.DataFrame({"job_id": pl.Series([2**64 - 1, 7], dtype=pl.UInt64), "submit": 0, "runtime": 1})
    assert pl.DataFrame(jobtrace.Trace(frame))["job_id"].to_list() == [str(2**64 - 1), "7"]


def test_a_frame_or_a_table_may_be_joined(jobs):
    teams = pd.DataFrame({"user": ["bob"], "team": ["vision"]})
    assert pl.DataFrame(jobtrace.read(jobs, join=teams, on="user"))["team"].to_list() == [None, "vision"] * 2
    joined = jobtrace.read(jobs, join=jobtrace.table("groups", jobs, by="user"), on="user")
    assert joined.select(["mean_runtime"]).to_polars().to_series().to_list() == [75, 100, 75, 100]


def test_a_frame_has_the_jobs_submitted_in_the_window(jobs):
    trace = jobtrace.read(jobs, since=1, until=3)
    assert len(trace) == len(pl.DataFrame(trace)) == 2


def test_slices_chunks_and_categories_are_read(pool):
    frame = pl.DataFrame(pool).with_columns(pl.col("user").cast(pl.Categorical))
    pieces = pl.concat([frame[5:10], frame[700:703]], rechunk=False)
    assert pl.DataFrame(jobtrace.Trace(pieces))["user"].to_list() == pieces["user"].to_list()


@LIBRARIES
def test_a_table_goes_to_a_frame_and_back(to_frame, pool):
    table = pool.simulate("easy").table("groups", by="user")
    assert jobtrace.Table(to_frame(table)).to_polars().equals(table.to_polars())


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pl.DataFrame({"submit": [0, 1], "runtime": ["1", "soon"]}), "row 2, column `runtime`"),
        (pd.DataFrame({"submit": [0, 1], "runtime": [1, "soon"]}), "one type"),
        (pl.DataFrame({"submit": pl.Series([1], dtype=pl.Int128)}), "cannot be read"),
        (pl.Series("submit", [1, 2]), "cannot be read"),
        (pl.DataFrame({"color": ["red"]}), "map"),
        (pa.table([[0], [1], [2]], names=["submit", "submit", "runtime"]), "two columns are named"),
        ({"submit": [0]}, "data frame"),
    ],
)
def test_a_frame_that_is_no_trace_is_refused(frame, message):
    with pytest.raises(jobtrace.Error, match=message):
        jobtrace.Trace(frame)
