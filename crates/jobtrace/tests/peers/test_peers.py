"""SimGrid loads our platforms, and Evalys opens our schedules. `scripts/test` runs this."""

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[4]
JOBTRACE = os.environ.get("JOBTRACE", ROOT / "target" / "debug" / "jobtrace")
EXAMPLES = ROOT / "examples"

# A process can have one engine, and that only prints its energy.
SIMULATION = """
import json, sys, simgrid
engine = simgrid.Engine(["test", "--cfg=plugin:host_energy"])
engine.load_platform(sys.argv[1])
worker = engine.host_by_name(sys.argv[2])
hosts = {h.name: [h.core_count, [h.pstate_speed(p) for p in range(h.pstate_count)]] for h in engine.all_hosts}
def work():
    routes = [[link.name for link in worker.route_to(engine.host_by_name(to))[0]] for to in sys.argv[3:]]
    print(json.dumps([hosts, routes]))
    worker.pstate = 0
    simgrid.this_actor.execute(100 * worker.speed)
simgrid.Actor.create("work", worker, work)
engine.run()
"""

NODES = """version = 1
[[nodes]]
name = "a[1-2]"
cpus = 4
gflops = 10
watts = { idle = 100, busy = 300, asleep = 10 }
zone = { name = "east" }
[[nodes]]
name = "b<&\\"'"
cpus = 8
gpus = 2
gflops = 20
speed = 1.5
watts = { idle = 200, busy = 600 }
gpu_watts = { idle = 50, busy = 250 }
zone = { name = "west" }
"""


class Scratch(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_here(self, *command):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done


class SimGrid(Scratch):
    def simulate(self, platform, worker, *peers):
        """The hosts, the routes to `peers`, and each host's joules after 100 s of work on one core."""
        self.run_here(JOBTRACE, "platform", *platform, "-o", "p.xml")
        done = self.run_here(sys.executable, "-c", SIMULATION, "p.xml", worker, *peers)
        self.assertNotIn("WARNING", done.stderr)
        joules = re.findall(r"consumption of host (.*): (\S+) Joules", done.stderr)
        return *json.loads(done.stdout), {host: float(amount) for host, amount in joules}

    def test_nodes_have_their_cores_speeds_watts_and_routes(self):
        (self.folder / "m.toml").write_text(NODES)
        odd = "b<&\"'"
        hosts, routes, joules = self.simulate(["m.toml"], "a1", "a2", odd)
        self.assertEqual(hosts, {"master_host": [1, [1e9]], "a1": [4, [1e10]], "a2": [4, [1e10]], odd: [8, [3e10]]})
        self.assertEqual(joules, {"master_host": 0, "a1": 15_000, "a2": 10_000, odd: 30_000})
        self.assertEqual(routes[0], ["udl_0_UP", "udl_1_DOWN"])
        self.assertCountEqual(routes[1], ["udl_0_UP", "glob_lnk_0_UP", "glob_lnk_1_DOWN", "udl_2_DOWN"])

    def test_hdeeprms_cores_have_four_pstates(self):
        hosts, routes, joules = self.simulate([EXAMPLES / "hdeeprm" / "platform.json"], "cor_255", "master_host")
        self.assertEqual(len(hosts), 257)
        self.assertEqual(hosts["cor_0"], [1, [8e9, 6e9, 0.001, 0.001]])
        self.assertEqual(hosts["cor_255"], [1, [24e9, 18e9, 0.001, 0.001]])
        self.assertEqual(joules["cor_255"], 160 / 8 * 100)
        self.assertEqual(routes, [["udl_13_UP", "glob_lnk_1_UP"]])

    def test_a_pool_has_a_host_for_each_cpu(self):
        hosts, _, joules = self.simulate(["--cpus", "3", "--cpu-watts", "2,9"], "cor_1")
        self.assertEqual(len(hosts), 4)
        self.assertEqual([joules[f"cor_{core}"] for core in range(3)], [200, 900, 200])


class Evalys(Scratch):
    def test_it_reads_and_draws_our_schedules(self):
        os.environ["MPLBACKEND"] = "Agg"
        from evalys.jobset import JobSet

        for workload in [[EXAMPLES / "lublin.swf.gz", "--head", "60"], [EXAMPLES / "leases.lwf"]]:
            replay = [JOBTRACE, "simulate", *workload, "--policy", "easy", "--json"]
            summary = json.loads(self.run_here(*replay, "-o", "s.csv", "--to", "evalys").stdout)
            jobs = JobSet.from_csv(self.folder / "s.csv")
            self.assertEqual(jobs.df.jobID.nunique(), summary["jobs"])
            self.assertAlmostEqual(jobs.utilisation.area.sum() / 3600, summary["cpu_hours"])
            jobs.plot(with_details=True)


if __name__ == "__main__":
    unittest.main()
