import subprocess
import sys

import pytest

from bench.__main__ import main
from bench.errors import InputError
from bench.sweep.compose import Request, spec_for
from bench.sweep.layers import Layers


def arms(line, config_dir=None):
    return Request(line.split(), config_dir).arms()


@pytest.fixture
def experiment(tmp_path):
    def write(text):
        (tmp_path / "mine.yaml").write_text(text)
        return f"experiment={tmp_path / 'mine.yaml'}"

    return write


@pytest.mark.parametrize(
    ("typed", "key", "value"),
    [
        ("steps=1e5", "steps", 100_000),
        ("replay=false", "replay", "off"),
        ("replay=True", "replay", "on"),
        ("target=false", "target", "off"),
        ("double=True", "double", True),
        ("double=off", "double", False),
        ("env=lunarlander env.kwargs.gravity=-5", "env.kwargs.gravity", -5),
        ("env=lunarlander +env.kwargs.file=données/é.txt", "env.kwargs.file", "données/é.txt"),
        ("algo=custom algo._target_=a.B algo.kwargs.x=[1,2]", "algo.kwargs.x", [1, 2]),
        ("epsilon.start=0.5 epsilon=linear", "epsilon.start", 0.5),
        ("epsilon=constant epsilon.end=0.3", "epsilon.start", 0.3),
        ("algo=rainbow replay=off", "replay", "off"),
    ],
)
def test_an_override_reaches_the_settings(typed, key, value):
    assert spec_for(*typed.split()).settings()[key] == value


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("algo.gama=0.9", "Unknown key algo.gama. Did you mean algo.gamma?"),
        ("lr=0.1", "Did you mean algo.lr?"),
        ("wokers=2", "Did you mean workers?"),
        ("env=cartpol", "Did you mean cartpole?"),
        ("algo=null", "algo=null chooses nothing"),
        ("replay=prioritised", "Did you mean prioritized?"),
        ("experiment=ablations", "Did you mean ablation?"),
        ("experiment=absent.yaml", "No such file"),
        ("net.backend=torc", "Did you mean torch?"),
        ("algo.gamma=0.9,1.5", "algo.gamma=1.5"),
        ("algo.lr=nan", "finite"),
        ("steps=-5", "steps=-5"),
        ("seed=0,-1", "seed=-1"),
        ("seed=range(0)", "no values"),
        ("seed=range(1000000000000)", "more than 100,000 runs"),
        ("algo.batch_size=64 replay.capacity=32", "larger than replay.capacity"),
        ("steps=10 algo.warmup=100", "longer than the run"),
        ("steps=5000 episodes=5", "one of steps and episodes"),
        ("env=gym", "env.id needs a value"),
        ("workers=1,2", "cannot be swept"),
        ("algo.lr=${absent}", "'absent' not found"),
        ("net.hidden=[64", "Cannot read"),
        ("dqn", "key=value"),
        ("--config-dir absent", "not a folder"),
        ("env=[cartpole,acrobot]", "write env=cartpole,acrobot"),
        ("experiment=textbook env=clif", "Did you mean cliff?"),
        ("=3", "key=value"),
        ("--dry-run", "unrecognized arguments"),
        ("verify", "required: run"),
        ("env=lunarlander env.kwargs.gravity=5", "must be between -12 and 0"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(typed, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(typed.split()) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("argument", ["--help", "algo.gama=1"])
def test_help_and_mistakes_import_no_numerical_library(argument):
    command = [sys.executable, "-X", "importtime", "-m", "bench", argument]
    log = subprocess.run(command, capture_output=True, text=True).stderr
    imported = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert "hydra" in imported
    assert not imported & {"numpy", "numba", "torch", "pandas", "pyarrow", "gymnasium"}


def test_help_lists_the_choices_and_the_subcommands(capsys):
    assert main(["--help"]) == 0
    text = capsys.readouterr().out
    assert all(word in text for word in ("rainbow", "lunarlander", "ablation", "bench verify"))


def test_cfg_job_shows_what_a_run_would_get(capsys):
    assert main(["replay=false", "--cfg", "job", "episodes=7"]) == 0
    assert "steps: null\nepisodes: 7\n" in capsys.readouterr().out


def test_the_later_budget_clears_the_earlier(experiment):
    assert spec_for("algo=sarsa", "env=cliff").steps is None
    assert spec_for("algo=sarsa", "env=cliff", "steps=900").episodes is None
    mine = experiment("episodes: 30\narms: [{name: a}, {name: b, overrides: [steps=4000]}]")

    def budgets(line):
        return [(arm.spec.steps, arm.spec.episodes) for arm in arms(line)]

    assert budgets(mine) == [(None, 30), (4000, None)]
    assert budgets(f"{mine} episodes=9") == [(None, 9), (None, 9)]


@pytest.mark.parametrize(
    "text",
    [
        "replay: off",
        "replay: {name: off}",
        "sweep: {replay: [off]}",
        "overrides: [replay=off]",
        "defaults: [{override /replay: 'off'}]",
        "defaults: [{override /replay: off}]",
        "hydra: {sweeper: {params: {replay: off}}}",
    ],
)
def test_a_bare_off_in_a_file_turns_the_switch_off_until_it_is_typed(text, experiment):
    assert spec_for(experiment(text)).replay.name == "off"
    assert spec_for(experiment(text), "replay=on").replay.name == "on"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("arms: [{name: a, overides: []}]", "Unknown key arms.0.overides"),
        ("arms: [{name: Full}, {name: b, baseline: full}]", "Did you mean Full?"),
        ("arms: [{name: a, overrides: [workers=1]}]", "whole study"),
        ("arms: [{name: a", "Cannot read"),
        ("- a list", "Cannot read"),
        ("algo: sarsa", r"overrides: \[algo=sarsa\]"),
        ("tune: algo.lr", "not swept"),
    ],
)
def test_a_mistake_in_an_experiment_file_is_named(text, message, experiment):
    with pytest.raises(InputError, match=message):
        spec_for(experiment(text))


def test_a_users_folder_adds_experiments_but_hides_none(tmp_path):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment/mine.yaml").write_text("# @package _global_\nn_step: 4")
    (tmp_path / "experiment/ablation.yaml").write_text("# @package _global_\nn_step: 4")
    (tmp_path / "experiment/bare.yaml").write_text("n_step: 4")
    assert arms("experiment=mine", tmp_path)[0].spec.n_step == 4
    assert arms("experiment=bare", tmp_path)[0].spec.n_step == 4
    with pytest.raises(InputError, match="name of a shipped file"):
        arms("experiment=ablation", tmp_path)


def test_a_seed_sets_only_the_seeds_that_are_not_given():
    [arm] = arms("seed=1,2 env_seed=7")
    assert arm.seeds == [{"seed": seed, "env_seed": 7, "agent_seed": seed} for seed in (1, 2)]


def test_a_key_that_refers_to_the_seed_follows_it():
    found = arms("env=lunarlander env.kwargs.layout=${seed} seed=3,4")
    assert [(arm.spec.env.kwargs["layout"], arm.seeds[0]["seed"]) for arm in found] == [
        (3, 3),
        (4, 4),
    ]


def test_the_command_line_replaces_what_an_experiment_sweeps():
    found = arms("experiment=ablation env=lunarlander seed=range(10)")
    assert [arm.name for arm in found][:2] == ["Full DQN", "No replay"]
    assert [(a.spec.env.name, a.spec.steps, len(a.seeds)) for a in found] == [
        ("lunarlander", 100_000, 10)
    ] * 5


def test_a_typed_environment_selects_among_blocks_that_name_their_own(experiment):
    mine = experiment(
        "arms:\n"
        "- {overrides: [env=cliff, algo=sarsa], baseline: a, arms: [{name: a}, {name: b}]}\n"
        "- {name: c, sweep: {env: [windy, maze]}}"
    )
    assert [
        (arm.name, arm.baseline, arm.spec.env.name) for arm in arms(f"{mine} env=cliff,maze")
    ] == [
        ("a", None, "cliff"),
        ("b", "a", "cliff"),
        ("c", None, "maze"),
    ]
    with pytest.raises(InputError, match="no arms for env=taxi"):
        arms(f"{mine} env=taxi")


@pytest.mark.parametrize("name", Layers().options("experiment"))
def test_a_shipped_experiment_asks_a_question_and_is_valid(name):
    request = Request([f"experiment={name}"])
    assert request.options.question
    assert request.arms()


def test_a_rainbow_arm_differs_from_its_baseline_in_one_component():
    by_name = {arm.name: arm for arm in arms("experiment=rainbow env=cartpole")}
    assert len(by_name) == 14
    for name in by_name.keys() - {"DQN", "Rainbow"}:
        own, base = (by_name[n].spec.model_dump() for n in (name, by_name[name].baseline))
        changed = {key for key in own if own[key] != base[key]}
        assert changed == {"noisy", "epsilon"} if "noisy" in name else len(changed) == 1


@pytest.mark.parametrize("header", ["# @package _global_\n", "---\n# @package _global_\n", ""])
def test_an_environment_file_reads_the_same_with_or_without_its_header(tmp_path, header):
    (tmp_path / "env").mkdir()
    (tmp_path / "env/short.yaml").write_text(
        f"{header}defaults: [cartpole, _self_]\nenv: {{ name: short, max_steps: 7 }}\n"
    )
    (arm,) = arms("env=short", tmp_path)
    assert (arm.spec.env.name, arm.spec.env.max_steps) == ("short", 7)


@pytest.mark.parametrize("typed", ["env=gym env.id=torn:X-v0", "net._target_=torn.Net"])
def test_a_syntax_error_in_a_users_module_gets_its_line(typed, capsys, tmp_path, monkeypatch):
    (tmp_path / "torn.py").write_text("\ndef f(:")
    monkeypatch.syspath_prepend(tmp_path)
    assert main([*typed.split(), "dry_run=on"]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert "torn.py, line 2" in line


def test_a_tilde_that_names_no_user_is_an_ordinary_folder(capsys):
    assert main(["out=~draft/one", "dry_run=on"]) == 0
    assert "1 run in ~draft/one" in capsys.readouterr().out


@pytest.mark.filterwarnings("ignore:invalid value")
def test_a_lake_without_a_start_is_refused(capsys):
    assert main(["env=frozenlake", "env.kwargs.desc=[FF,FG]", "dry_run=on"]) == 2
    assert "start probabilities" in capsys.readouterr().err


def test_a_table_too_large_for_memory_is_told_what_sizes_it(capsys):
    assert main(["algo=q_learning", "env.bins=10000", "steps=1e12", "dry_run=on"]) == 2
    assert "Lower env.bins or the budget" in capsys.readouterr().err


def test_arguments_for_a_network_that_is_not_named_get_a_notice(capsys):
    assert main(["net.kwargs.width=3", "dry_run=on"]) == 0
    assert "net.kwargs.width is ignored" in capsys.readouterr().out
