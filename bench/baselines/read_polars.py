"""Read a log with Polars, with its times parsed and nothing computed, and print its number of rows.

python read_polars.py helios|sacct|swf FILE
"""

import sys

import polars as pl


def read(kind: str, path: str) -> pl.DataFrame:
    # Naming the columns of times is faster than letting Polars find them.
    if kind == "helios":
        times = dict.fromkeys(["submit_time", "start_time", "end_time"], pl.Datetime)
        return pl.read_csv(path, schema_overrides=times)
    if kind == "sacct":
        types = {"JobID": pl.String, **dict.fromkeys(["Submit", "Eligible", "Start", "End"], pl.Datetime)}
        return pl.read_csv(
            path, separator="|", quote_char=None, null_values=["None", "Unknown"], schema_overrides=types
        )
    return pl.read_csv(path, separator=" ", has_header=False, comment_prefix=";", quote_char=None)


print(read(*sys.argv[1:]).height)
