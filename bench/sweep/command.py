"""`python -m bench` with overrides and Hydra's flags."""

import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from string import Template
from textwrap import fill
from typing import NamedTuple

from hydra._internal.hydra import Hydra
from hydra._internal.utils import get_args_parser
from omegaconf import OmegaConf

from bench.errors import InputError, Parser
from bench.sweep.compose import Request
from bench.sweep.layers import CONF, SWITCHES, one_line


class Conducted(NamedTuple):
    out: Path
    succeeded: bool


def main(argv: list[str]) -> int:
    parser = Parser("python -m bench", parents=[get_args_parser()], add_help=False)
    args = parser.parse_intermixed_args(argv)
    config_dir = Path(args.config_dir) if args.config_dir else None
    if args.config_path or args.config_name or args.experimental_rerun or args.shell_completion:
        raise InputError("Of Hydra's flags, use -m, --cfg, --package, --info and --config-dir.")
    if args.help or args.hydra_help or args.cfg or args.info:
        _show(Request(args.overrides, config_dir), parser, args)
        return 0
    return 0 if run_study(args.overrides, config_dir).succeeded else 1


def run_study(overrides: Sequence[str], config_dir: Path | None) -> Conducted:
    request = Request(overrides, config_dir)
    arms = request.arms()
    # These import numba, which a mistyped key should not wait for.
    from bench.sweep.conduct import conduct
    from bench.sweep.plan import Plan

    flags = ["--config-dir", str(config_dir)] if config_dir else []
    plan = Plan(request, arms)
    return Conducted(
        plan.out, conduct(plan, shlex.join(["python", "-m", "bench", *flags, *overrides]))
    )


def _show(request: Request, parser: ArgumentParser, args: Namespace) -> None:
    hydra = Hydra("bench", request.layers.loader)
    choices = request.layers.choices({key: values[0] for key, values in request.typed.items()})
    overrides = [*choices, *request.hydra_overrides]
    with one_line("Hydra's configuration"):
        if args.help:
            print(_help(request), end="")
        elif args.hydra_help:
            hydra.hydra_help("config", parser, args)
        elif args.info:
            hydra.show_info(args.info, "config", overrides)
        if args.cfg in ("hydra", "all"):
            hydra.show_cfg("config", overrides, "hydra", args.package, args.resolve)
    if args.cfg in ("job", "all"):
        print("---\n".join(_job_configs(request, args.package)), end="")


def _help(request: Request) -> str:
    lines = [
        fill(
            f"  {group:<12}{', '.join(request.layers.options(group))}",
            96,
            subsequent_indent=" " * 14,
        )
        for group in ("algo", "env", *SWITCHES, "experiment")
    ]
    template = OmegaConf.load(CONF / "hydra/help/bench.yaml").template
    return Template(template).substitute(CHOICES="\n".join(lines))


def _job_configs(request: Request, package: str | None) -> list[str]:
    """One YAML document for each arm."""
    study = request.options.model_dump(
        mode="json", include={"out", "workers", "dry_run", "tensorboard", "checkpoint"}
    )
    documents = []
    for arm in request.arms():
        config = OmegaConf.create(arm.spec.model_dump(mode="json") | study)
        if package and (config := OmegaConf.select(config, package)) is None:
            raise InputError(f"--package {package} is not a section of the configuration.")
        text = OmegaConf.to_yaml(config) if OmegaConf.is_config(config) else f"{config}\n"
        documents.append(f"# {arm.name}\n{text}" if arm.name else text)
    return documents
