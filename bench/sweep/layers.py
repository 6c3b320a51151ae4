"""The layers of `conf/` and of a user's folder, merged into one tree.

Hydra finds and orders the layers. They are merged here as plain dicts, which is many times faster,
and lets a layer's `steps` clear an earlier `episodes`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import CachingConfigRepository
from hydra._internal.defaults_list import create_defaults_list
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from bench.errors import InputError
from bench.sweep.messages import nearest
from bench.sweep.overrides import BUDGETS

# A wheel holds `conf` inside the package; a checkout holds it alongside.
CONF = next(p / "conf" for p in Path(__file__).resolve().parents[1:] if (p / "conf").is_dir())
GROUPS = ("experiment", "algo", "env", "family")
SWITCHES = ("epsilon", "replay", "target", "head")

Tree = dict[str, Any]


class Layers:
    def __init__(self, config_dir: Path | None = None) -> None:
        setup_globals()
        search_path = create_config_search_path(f"file://{CONF}")
        if config_dir:
            if not config_dir.is_dir():
                raise InputError(f"--config-dir {config_dir} is not a folder.")
            folder = f"file://{config_dir.resolve()}"
            search_path.prepend("command-line", folder, SearchPathQuery(provider="schema"))
        self.config_dir = config_dir
        self.loader = ConfigLoaderImpl(search_path)
        self._repository = CachingConfigRepository(self.loader.repository)
        self._registered = False
        self._trees: dict[tuple[str, ...], Tree] = {}

    def tree(self, values: dict[str, Any]) -> Tree:
        """The configuration, not yet interpolated, under one value for each overridden key."""
        choices = tuple(self.choices(values))
        if choices not in self._trees:
            self._trees[choices] = reduce(self._merge, self._files(choices), {})
        # As in Hydra, a switch's file comes before the dotted keys, wherever it was typed.
        keys = sorted(values.keys() - set(GROUPS), key=lambda key: (key.count("."), key))
        budget = {key: values[key] for key in keys if key in BUDGETS}
        layers = [_nested(key, values[key]) for key in keys if key not in BUDGETS]
        return reduce(self._merge, [*layers, budget], self._trees[choices])

    def choices(self, values: dict[str, Any]) -> list[str]:
        """The overrides that choose files, as Hydra takes them."""
        chosen = (group for group in GROUPS if values.get(group) is not None)
        return [f"{group}='{self._option(group, values[group])}'" for group in chosen]

    def options(self, group: str) -> list[str]:
        return self._repository.get_group_options(group)

    def _option(self, group: str, value: Any) -> str:
        if isinstance(value, list):
            swept = ",".join(map(_on_off, value))
            raise InputError(f"{group} cannot be a list. To sweep it, write {group}={swept}.")
        name = _on_off(value)
        own = self.config_dir / group / f"{name}.yaml" if self.config_dir else None
        if own and own.exists() and (CONF / group / own.name).exists():
            raise InputError(f"{own} has the name of a shipped file, which hides it. Rename it.")
        if group == "experiment" and name.endswith((".yaml", ".yml")):
            return self._register(Path(name))
        if group == "experiment" and own and own.exists():
            return self._register(own)
        if not self._repository.config_exists(f"{group}/{name}"):
            options = self.options(group)
            hint = nearest(name.lower(), options)
            raise InputError(f"Unknown {group}={value}.{hint} Choose from {', '.join(options)}.")
        return name

    def _register(self, path: Path) -> str:
        """Offer Hydra a user's experiment, which may lie anywhere and say `off` without quotes."""
        if not self._registered:
            with one_line(str(path)):
                tree = OmegaConf.to_container(OmegaConf.load(path))
                if not isinstance(tree, dict):
                    raise ValueError("It should hold keys, such as arms.")
            for default in tree.get("defaults") or []:
                if isinstance(default, dict):
                    default |= {k: _on_off(v) for k, v in default.items() if isinstance(v, bool)}
            ConfigStore.instance().store("own", tree, "experiment", "_global_")
            self._repository = CachingConfigRepository(self.loader.repository)
            self._registered = True
        return "own"

    def _files(self, choices: tuple[str, ...]) -> Iterator[Tree]:
        overrides = OverridesParser.create().parse_overrides(list(choices))
        with one_line(" ".join(choices)):
            found = create_defaults_list(self._repository, "config", overrides, True, False)
        for default in found.defaults:
            if default.config_path and not default.config_path.startswith("hydra/"):
                tree, package = self._file(default.config_path), default.package or ""
                # `env.env` is no key: the file is global, and its header is missing or after `---`.
                yield tree if package in GROUPS and package in tree else _nested(package, tree)

    def _file(self, name: str) -> Any:
        with one_line(name):
            loaded = self._repository.load_config(name)
        return OmegaConf.to_container(loaded.config) if loaded else {}

    def _merge(self, tree: Tree, layer: Tree) -> Tree:
        cleared = {other: None for key, other in BUDGETS.items() if layer.get(key) is not None}
        layer = cleared | layer
        for key in (*GROUPS, *SWITCHES):
            if not isinstance(value := layer.get(key, {}), dict):
                if key in GROUPS:
                    raise InputError(f"Choose {key} in a file with: overrides: [{key}={value}]")
                layer[key] = self._file(f"{key}/{self._option(key, value)}")
            elif key in SWITCHES and isinstance(value.get("name"), bool):  # YAML's bare on and off
                layer[key] = value | {"name": _on_off(value["name"])}
        return _merged(tree, layer)


def _on_off(value: Any) -> str:
    return {"true": "on", "false": "off"}.get(str(value).lower(), str(value))


def _nested(key: str, value: Any) -> Any:
    for part in reversed(key.split(".") if key else []):
        value = {part: value}
    return value


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _merged(old.get(key), value) for key, value in new.items()}
    return new


@contextmanager
def one_line(subject: str) -> Iterator[None]:
    """Turn a fault in a user's file or override into an InputError."""
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError, OSError, ValueError) as error:
        reason = " ".join(str(error.__cause__ or error).split("\n\n")[0].split())
        raise InputError(f"Cannot read {subject}: {reason.split(' reference_type')[0]}") from None
