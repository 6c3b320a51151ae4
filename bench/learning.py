"""What tables and networks have in common: the signal they learn from, and how fast."""

from bench.clock import Clock
from bench.compiled import Part
from bench.spec import Algo


class Learning(Part):
    def __init__(self, algo: Algo, clock: Clock) -> None:
        self.clock = clock
        self.lr, self.lr_decay = algo.lr, algo.lr_decay
        self.reward_scale, self.clip_rewards = algo.reward_scale, algo.clip_rewards
        self.timeout_terminates = algo.timeout_terminates

    def rate(self) -> float:
        return self.lr * (1 - self.lr_decay * self.clock.progress()) if self.lr_decay else self.lr

    def signal(self, reward: float, terminated: bool, over: bool) -> tuple[float, bool]:
        """The reward and the ending as the learner sees them. Scores are never changed."""
        if self.clip_rewards:
            reward = min(1.0, max(-1.0, reward))
        return reward * self.reward_scale, terminated or (over and self.timeout_terminates)
