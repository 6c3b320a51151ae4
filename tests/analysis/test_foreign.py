from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import analysis
from analysis import curves
from bench.errors import InputError

DATA = Path(__file__).parents[3] / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the zoo's logs are not here")
TIDY = """algo,env,seed,step,episode_return
ppo,CartPole-v1,0,100,1.5
ppo,CartPole-v1,0,200,10
ppo,CartPole-v1,0,200,20
ppo,CartPole-v1,1,100,7
"""


def load_text(tmp_path, text, *others):
    (tmp_path / "tidy.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return analysis.load(*others, tmp_path / "tidy.csv")


def monitor(folder, rows, name="0.monitor.csv", start=0):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(f'#{{"t_start": {start}, "env_id": "Toy-v0"}}\nr,l,t\r\n{rows}')


@pytest.mark.parametrize(
    "text",
    [
        TIDY,
        "\ufeff" + TIDY.replace("\n", "\r\n"),
        ";;;;\n" + TIDY.replace(",", ";") + ";;;;\n",
        TIDY.replace("ppo,CartPole-v1,1", "PPO,cartpole-V1,1"),
        TIDY.replace(",", "\t"),
        TIDY.replace("\n", "\n\n"),
        TIDY.replace("algo,env,seed,step,episode_return", "Algo, ENV,Seed ,Step,Episode Return"),
    ],
)
def test_a_tidy_csv_reads_the_same_however_a_spreadsheet_saves_it(tmp_path, text):
    runs = load_text(tmp_path, text).runs[["arm", "seed", "steps", "final_return"]]
    assert runs.to_numpy().tolist() == [["ppo", 0, 200, 15], ["ppo", 1, 100, 7]]


@pytest.mark.parametrize(
    "text, cause",
    [
        (TIDY.replace(",", ";").replace("1.5", "1,5"), "line 2: episode_return '1,5'"),
        (TIDY.replace(",200,10", ",2.000,10"), "line 3: step '2.000'"),
        (TIDY.replace("ppo,CartPole-v1,1", ",CartPole-v1,1"), "line 5: algo '' is empty"),
        (TIDY.replace("seed", "run"), "lacks or repeats seed"),
        (TIDY.encode("utf-16"), "not UTF-8"),
        (TIDY.splitlines()[0], "no rows"),
        ("", "line 1"),
    ],
)
def test_an_unreadable_csv_names_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        load_text(tmp_path, text)


def test_a_run_with_a_blank_return_is_damaged(tmp_path):
    study = load_text(tmp_path, TIDY.replace(",7", ","))
    assert list(study.runs["seed"]) == [0]
    assert "seed 1, has no finite return on line 5" in study.problems["detail"].item()


def test_imported_runs_join_our_environment_as_arms_of_their_own(tmp_path, studio):
    studio.arm([1, 2])
    study = load_text(tmp_path, TIDY.replace("ppo", "dqn"), studio.path)
    assert set(study.runs["env"]) == {"cartpole"}
    assert list(study.runs["arm"]) == ["dqn"] * 2 + ["dqn (imported)"] * 2


def test_the_monitors_of_a_vector_environment_merge_by_time(tmp_path):
    monitor(tmp_path / "a2c_1", "1,10,1\n3,30,9\n")
    monitor(tmp_path / "a2c_1", "2,20,1\n", "1.monitor.csv", start=4)
    episodes = analysis.load(tmp_path).episodes
    assert episodes[["step", "episode_return"]].to_numpy().tolist() == [[10, 1], [30, 2], [60, 3]]


def test_zoo_runs_pool_only_when_their_hyperparameters_agree(tmp_path):
    for number, config in enumerate(["lr: 1", "lr: 1", "lr: 2"], 1):
        folder = tmp_path / "dqn" / f"Toy-v0_{number}"
        monitor(folder, "1,10,1\n")
        (folder / "Toy-v0").mkdir()
        (folder / "Toy-v0" / "config.yml").write_text(config)
    runs = analysis.load(tmp_path).runs
    assert set(runs["algo"]) == {"dqn"}
    assert sorted(runs["arm"].value_counts()) == [1, 2]


def test_cut_or_pickled_logs_are_damaged(tmp_path):
    monitor(tmp_path / "whole", "1,10,1\n")
    monitor(tmp_path / "cut", "1,10,1\n2,")
    monitor(tmp_path / "pickled", "1,10,1\n")
    np.savez(tmp_path / "pickled" / "evaluations.npz", results=np.array([{}], dtype=object))
    study = analysis.load(tmp_path)
    assert list(study.runs["algo"]) == ["whole"]
    assert [Path(where).name for where in study.problems["where"]] == ["cut", "pickled"]


@needs_data
def test_the_zoos_benchmark_logs_give_its_published_table():
    published = {
        "CartPole-v1": (500, 0, 300),
        "Acrobot-v1": (-76.639, 11.752, 1932),
        "MountainCar-v0": (-100.849, 9.925, 1487),
        "LunarLander-v2": (154.382, 79.241, 200),
        "PongNoFrameskip-v4": (20.602, 0.613, 88),
    }
    study = analysis.load(DATA / "zoo-benchmark")
    runs, returns = study.runs.set_index("env"), study.joined("evals").groupby("env")
    for env, figures in published.items():
        scores = returns.get_group(env)["episode_return"]
        found = (runs.at[env, "final_return"], scores.std(ddof=0), len(scores))
        assert found == approx(figures, abs=1e-3)


@needs_data
def test_the_zoos_training_logs_give_their_known_figures():
    known = {
        "CartPole-v1": (500, 50_111, 158.390, 171.100),
        "Acrobot-v1": (1011, 99_963, -82.740, -67.200),
        "MountainCar-v0": (766, 119_896, -115.420, -107.300),
        "LunarLander-v2": (246, 99_205, 85.963, 113.604),
    }
    runs = curves.scored(analysis.load(DATA / "zoo-training")).set_index("env")
    for env, figures in known.items():
        found = runs.loc[env, ["episodes", "steps", "train_return", "final_return"]]
        assert list(found) == approx(figures, abs=1e-3)
