"""The grids as Gymnasium environments: `gymnasium.make("bench.registration:qbench/Maze-v0")`."""

from typing import Any

import gymnasium
from gymnasium.spaces import Discrete

from bench.envs.finite import FiniteEnv
from bench.envs.grid import grid_model
from bench.spec import GridEnv
from bench.sweep.compose import spec_for
from bench.sweep.messages import validate

NAMES = {"Gridworld": "gridworld", "Windy": "windy", "Maze": "maze", "Grid": "grid"}


class Grid(gymnasium.Env):
    """`settings` are the keys of `env` in `conf/env/grid.yaml`."""

    metadata = {"render_modes": ["ansi"], "render_fps": 4}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        self.render_mode = render_mode
        self.model = model = grid_model(validate(GridEnv, settings))
        self.observation_space = Discrete(int(model.observations.max()) + 1)
        self.action_space = Discrete(model.space.n_actions)
        if model.is_fully_observed:  # as in Gymnasium's own toy-text environments
            self.initial_state_distrib = model.start
            self.P = {
                state: {a: [o for o in listed if o[0]] for a, listed in enumerate(actions.tolist())}
                for state, actions in enumerate(model.outcomes)
            }
        self.world: FiniteEnv | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.world = FiniteEnv(self.model, self.np_random, self.np_random)
        return int(self.world.reset()[0]), {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if self.world is None:
            raise gymnasium.error.ResetNeeded("Call reset before step.")
        if not self.action_space.contains(action):  # compiled code indexes by it, unchecked
            raise gymnasium.error.InvalidAction(f"{action!r} is not in {self.action_space}.")
        observation, reward, terminated, _ = self.world.step(int(action))
        return int(observation[0]), float(reward), bool(terminated), False, {}

    def render(self) -> Any:
        """The map, with the agent as @ or as an arrow that shows its heading."""
        if self.render_mode is None or self.world is None:
            return None
        cells = [list(row) for row in self.model.cells]
        headings = len(self.model.start) // (len(cells) * len(cells[0]))
        cell, heading = divmod(self.world.state, headings)
        row, column = divmod(cell, len(cells[0]))
        cells[row][column] = "^>v<"[heading] if headings > 1 else "@"
        return "".join("".join(row) + "\n" for row in cells)


def _register(title: str, name: str) -> None:
    # Grid has no map of its own, and an empty one is refused with the symbols to use.
    settings = spec_for(f"env={name}", *["env.map=''"] * (name == "grid")).env.model_dump()
    entry_point, cap = f"{__name__}:Grid", settings["max_steps"]
    gymnasium.register(f"qbench/{title}-v0", entry_point, max_episode_steps=cap, kwargs=settings)


for title, name in NAMES.items():
    _register(title, name)
