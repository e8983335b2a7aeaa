"""Free slots, fragmentation and the Gantt chart against Evalys, which takes minutes and so runs once."""

from harness import BASELINES, JOBTRACE, WORK, Bench, call, evalys_python
from suites.figures import draw
from suites.tables import schedule


def free(bench: Bench, kind: str) -> None:
    if bench.wants(case := f"`{kind}`, 10,000 jobs"):
        jobs = schedule(10_000)
        (ours,) = bench.measure([JOBTRACE, "table", kind, jobs])
        printed = call([evalys_python(), BASELINES / "evalys_free.py", kind, jobs], WORK / "printed")
        seconds = float(printed.output.read_text())
        bench.report(case, ours, f"Evalys: {seconds:.1f} s", f"{seconds / ours.seconds:,.0f}x", "1,000x")


def gantt(bench: Bench) -> None:
    if bench.wants(case := "Gantt PNG, 100,000 jobs"):
        (ours,) = bench.measure(draw(100_000))
        script = BASELINES / "evalys_gantt.py"
        peer = call([evalys_python(), script, schedule(100_000), WORK / "gantt.png"], WORK / "printed")
        result = f"{peer.seconds / ours.seconds:,.0f}x, in 1/{peer.peak_bytes / ours.peak_bytes:.0f} of the memory"
        bench.report(case, ours, f"Evalys: {peer}", result, "500x, 1/10")


def run(bench: Bench) -> None:
    free(bench, "free-slots")
    free(bench, "fragmentation")
    gantt(bench)
