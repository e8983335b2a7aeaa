"""Tells Gymnasium of our environments, whichever of the two is imported first.

Importing Gymnasium just for that would make the package, and the command, ten times as slow to start.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def _register(gymnasium: Any) -> None:
    for name in ["PickJob", "HDeepRM"]:
        gymnasium.register(
            f"jobtrace/{name}-v0", f"jobtrace.envs:{name}Env", vector_entry_point=f"jobtrace.envs:{name}VectorEnv"
        )


class _Registering:
    """Gymnasium's own loader, which registers once it has loaded."""

    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._loader.exec_module(module)
        _register(module)


class _Watcher:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name != "gymnasium":
            return None
        others = (finder.find_spec(name, path, target) for finder in sys.meta_path[sys.meta_path.index(self) + 1 :])
        spec: Any = next(filter(None, others), None)
        if spec and spec.loader:
            spec.loader = _Registering(spec.loader)
        return spec if isinstance(spec, ModuleSpec) else None


def register() -> None:
    if sys.modules.get("gymnasium"):
        _register(sys.modules["gymnasium"])
    else:
        sys.meta_path.insert(0, _Watcher())
