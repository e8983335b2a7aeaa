"""Gymnasium environments on any trace: `jobtrace/PickJob-v0` and `jobtrace/HDeepRM-v0`.

`gymnasium.make` gives one, and `gymnasium.make_vec` many that step together on all cores.
"""

from ._agent import Agent
from ._single import HDeepRMEnv, PickJobEnv, TraceEnv
from ._vector import HDeepRMVectorEnv, PickJobVectorEnv, TraceVectorEnv

__all__ = ["Agent", "HDeepRMEnv", "HDeepRMVectorEnv", "PickJobEnv", "PickJobVectorEnv", "TraceEnv", "TraceVectorEnv"]
