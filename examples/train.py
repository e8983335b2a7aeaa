"""Trains an agent to pick jobs, and sets it beside FCFS, SJF and F1 on weeks that it never saw.

    pip install ".[gymnasium,polars]" sb3-contrib
    python examples/train.py examples/lublin.swf.gz

The agent is RLScheduler's: one small network scores each waiting job. It learns by MaskablePPO.
"""

import argparse
import statistics
import time
from typing import Any

import gymnasium
import jobtrace
import torch
from jobtrace.envs import Agent
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from torch import Tensor, nn

BASELINES = {"FCFS": "fcfs", "SJF": "sjf", "F1": "fcfs:order=f1"}


class JobNetworks(nn.Module):
    """Scores each job by itself, so that its place in the window does not matter. The critic sums over jobs."""

    latent_dim_vf = 16

    def __init__(self, window: int, features: int) -> None:
        super().__init__()
        self.latent_dim_pi, self.features = window, features
        self.score = nn.Sequential(nn.Linear(features, 32), nn.ReLU(), nn.Linear(32, 16), nn.ReLU(), nn.Linear(16, 1))
        self.burden = nn.Sequential(nn.Linear(features, self.latent_dim_vf), nn.ReLU())

    def each(self, network: nn.Module, observations: Tensor) -> Tensor:
        """The network's output for each job, and 0 for the empty places, which are most."""
        rows = observations.unflatten(1, (-1, self.features))
        taken = rows[..., 0] > 0
        outputs = network(rows[taken])
        return outputs.new_zeros(*taken.shape, outputs.shape[1]).index_put((taken,), outputs)

    def forward_actor(self, observations: Tensor) -> Tensor:
        return self.each(self.score, observations).squeeze(2)

    def forward_critic(self, observations: Tensor) -> Tensor:
        return self.each(self.burden, observations).sum(1).log1p()

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        return self.forward_actor(observations), self.forward_critic(observations)


class JobPolicy(MaskableActorCriticPolicy):
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.action_net = nn.Identity()

    def _build_mlp_extractor(self) -> None:
        self.mlp_extractor = JobNetworks(*self.observation_space.shape)


def train(trace: jobtrace.Trace, steps: int, seed: int) -> Agent:
    def make() -> gymnasium.Env[Any, Any]:
        return gymnasium.make("jobtrace/PickJob-v0", trace=trace, reward="slowdown")

    envs = VecNormalize(DummyVecEnv([make] * 32), norm_obs=False)
    model = MaskablePPO(JobPolicy, envs, learning_rate=1e-3, n_steps=128, batch_size=512, n_epochs=4, seed=seed)
    model.learn(steps)

    def act(observation: Any, mask: Any) -> int:
        return int(model.predict(observation, action_masks=mask, deterministic=True)[0])

    return Agent(act, make(), name=f"PPO, seed {seed}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trace", help="a log that states its machine")
    parser.add_argument("--steps", type=int, default=200_000, help="of training, for each seed")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    torch.set_num_threads(1)

    log = jobtrace.read(arguments.trace, rebase=True)
    weeks = int(log.select("submit").to_polars().max().item() // (7 * 86400))
    if weeks < 2:
        parser.error("the log must cover two weeks at least")
    split = weeks * 4 // 5
    unseen = [log.convert(since=f"{7 * week}d", until=f"{7 * week + 7}d") for week in range(split, weeks)]
    print(f"Training on the first {split} weeks. Each figure is the mean over the next {len(unseen)}.\n")
    print("| policy | bounded slowdown | wait, s | training, s |\n| --- | --- | --- | --- |")

    def report(name: str, policy: str | Agent, training: str = "") -> None:
        summaries = [week.simulate(policy).summary() for week in unseen]
        slowdown, wait = (
            statistics.mean(summary[figure]["mean"] for summary in summaries if summary["started"])
            for figure in ["bounded_slowdown", "wait"]
        )
        print(f"| {name} | {slowdown:,.1f} | {wait:,.0f} | {training} |", flush=True)

    for name, policy in BASELINES.items():
        report(name, policy)
    for seed in range(arguments.seeds):
        began = time.process_time()
        agent = train(log.convert(until=f"{7 * split}d"), arguments.steps, seed)
        report(agent.name, agent, f"{time.process_time() - began:.0f}")


if __name__ == "__main__":
    main()
