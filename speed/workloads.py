"""What every contender is asked to do. The peers import this too, so it needs no library."""

from dataclasses import dataclass, replace
from itertools import pairwise


@dataclass(frozen=True)
class Workload:
    env: str
    gym_id: str
    hidden: tuple[int, ...]
    batch_size: int
    train_every: int
    capacity: int = 10_000
    warmup: int = 1_000
    target_period: int = 500
    lr: float = 2.5e-4
    epsilon_start: float = 0.05
    epsilon_end: float = 0.05
    epsilon_share: float = 1.0
    device: str = "cpu"
    # Ours alone: Stable-Baselines3 always has Huber loss and clips at 10.
    loss: str = "squared"
    max_grad_norm: float | None = None

    def overrides(self) -> list[str]:
        """The same settings in qbench's words."""
        return [
            f"env={self.env}",
            f"net.hidden={list(self.hidden)}",
            f"algo.batch_size={self.batch_size}",
            f"algo.train_every={self.train_every}",
            f"algo.warmup={self.warmup}",
            f"algo.lr={self.lr}",
            f"replay.capacity={self.capacity}",
            f"target.period={self.target_period}",
            f"epsilon.start={self.epsilon_start}",
            f"epsilon.end={self.epsilon_end}",
            f"epsilon.share={self.epsilon_share}",
            *("epsilon=linear", "algo.lr_decay=0", "algo.gamma=0.99", "algo.updates=1"),
            *("algo.reward_scale=1", "algo.adam_eps=1e-8", "net.normalize=off"),
            f"device={self.device}",
            f"algo.max_grad_norm={self.max_grad_norm or 'null'}",
            f"algo.loss={self.loss}",
        ]

    def flops_per_step(self, inputs: int, actions: int) -> float:
        """The matrix products of acting once, and of that step's share of an update."""
        sizes = [rows * columns for rows, columns in pairwise((inputs, *self.hidden, actions))]
        # Target, online and weight gradients for every layer; input gradients for all but one.
        update = self.batch_size * (3 * sum(sizes) + sum(sizes[1:]))
        return 2 * (sum(sizes) + update / self.train_every)


WORKLOADS = {
    "small": Workload("cartpole", "CartPole-v1", (64, 64), batch_size=64, train_every=1),
    "default": Workload("cartpole", "CartPole-v1", (120, 84), batch_size=128, train_every=10),
    "lunar": Workload("lunarlander", "LunarLander-v3", (64, 64), batch_size=64, train_every=4),
    "wide": Workload("cartpole", "CartPole-v1", (256, 256), batch_size=128, train_every=1),
    "pong": Workload("pong", "PongNoFrameskip-v4", (512,), batch_size=32, train_every=4),
}
WORKLOADS["gpu"] = replace(WORKLOADS["pong"], device="cuda")
