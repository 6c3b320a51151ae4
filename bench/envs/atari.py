"""Atari 2600 games, preprocessed as by Mnih et al. 2015, directly on the emulator."""

import difflib
from typing import Any

import gymnasium
import numpy as np
from ale_py import Action, ALEInterface, LoggerMode, roms

from bench.compiled import kernel
from bench.errors import InputError
from bench.spec import AtariEnv

FRAME_SIZE = 84


class Atari(gymnasium.Env):
    """Whole games with unclipped rewards, seen one grey frame at a time.

    Every reset restores the same emulator state, and all randomness is drawn here and not in the
    emulator. So an episode depends only on its seed and its actions.
    """

    def __init__(self, spec: AtariEnv, render: bool) -> None:
        self.settings = spec
        self.metadata = {"render_modes": ["rgb_array"], "render_fps": 60 / spec.frame_skip}
        self.render_mode = "rgb_array" if render else None
        self.ale = load_emulator(spec.game)
        self.power_on = self.ale.cloneState(include_rng=True)
        self.actions = self.ale.getMinimalActionSet()
        self.action_names = [action.name.lower() for action in self.actions]
        self.action_space = gymnasium.spaces.Discrete(len(self.actions))
        self.observation_space = gymnasium.spaces.Box(0, 255, (FRAME_SIZE, FRAME_SIZE), np.uint8)
        height, width = self.ale.getScreenDims()
        self.screens = np.zeros((2, height, width), np.uint8)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self.ale.restoreState(self.power_on)
        self.ale.reset_game()  # without it Q*bert and a few others remember the last game
        self.held = Action.NOOP
        noops = int(self.np_random.integers(self.settings.noop_max + 1))
        self._hold(Action.NOOP, 2 + noops, stickiness=0)  # two more, to fill both screens
        if self.settings.fire_on_reset and Action.FIRE in self.actions:
            self._hold(Action.FIRE, self.settings.frame_skip, stickiness=0)
        self.lives = self.ale.lives()
        return self._frame(), {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        settings = self.settings
        reward = self._hold(self.actions[action], settings.frame_skip, settings.sticky_actions)
        lives_before, self.lives = self.lives, self.ale.lives()
        life_lost = settings.life_loss_terminates and self.lives < lives_before
        info = {"life_lost": True} if life_lost else {}
        return self._frame(), reward, self.ale.game_over(with_truncation=False), False, info

    def render(self) -> Any:
        return self.ale.getScreenRGB()

    def _hold(self, action: Action, frames: int, stickiness: float) -> float:
        """Emulate `frames` frames, and keep the last two screens."""
        reward = 0.0
        for frames_left in range(frames, 0, -1):
            if not stickiness or self.np_random.random() >= stickiness:
                self.held = action
            reward += self.ale.act(self.held)
            if frames_left <= 2:
                self.screens = self.screens[::-1]
                self.ale.getScreenGrayscale(self.screens[0])
        return reward

    def _frame(self) -> np.ndarray:
        # Some games draw a sprite only on every other frame.
        screen = np.maximum(*self.screens) if self.settings.frame_skip > 1 else self.screens[0]
        return shrink(screen)


def make_atari(spec: AtariEnv, render: bool = False) -> gymnasium.Env:
    return Atari(spec, render)


def load_emulator(game: str) -> ALEInterface:
    games = roms.get_all_rom_ids()
    if game not in games:
        closest = ", ".join(difflib.get_close_matches(game.lower(), games, cutoff=0))
        raise InputError(f"env.game={game} is not an Atari game. The closest are {closest}.")
    ALEInterface.setLoggerMode(LoggerMode.Error)
    rom = str(roms.get_rom_path(game))
    # The emulator ends the process when it is given such a cartridge.
    if ALEInterface.isSupportedROM(rom) is None:
        raise InputError(f"env.game={game} has no one-player mode in ALE. Choose another game.")
    ale = ALEInterface()
    ale.setInt("random_seed", 0)
    ale.setFloat("repeat_action_probability", 0.0)
    ale.loadROM(rom)
    return ale


@kernel
def shrink(screen: np.ndarray) -> np.ndarray:
    """Each pixel of the frame is the mean of the part of the screen that it covers."""
    sums = _shrink_rows(_shrink_rows(screen).T.copy()).T.copy()
    return np.rint(sums / np.float32(screen.size)).astype(np.uint8)


@kernel
def _shrink_rows(image: np.ndarray) -> np.ndarray:
    """Sums, in 84ths of a row. They are whole numbers below 2^24, and so exact."""
    height, width = image.shape
    sums = np.zeros((FRAME_SIZE, width), np.float32)
    for row in range(FRAME_SIZE):
        top, bottom = row * height, (row + 1) * height
        for source in range(top // FRAME_SIZE, -(-bottom // FRAME_SIZE)):
            overlap = min(bottom, (source + 1) * FRAME_SIZE) - max(top, source * FRAME_SIZE)
            for column in range(width):
                sums[row, column] += np.float32(overlap) * image[source, column]
    return sums
