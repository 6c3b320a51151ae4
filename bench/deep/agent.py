"""DQN (Mnih et al. 2015). Every variant up to Rainbow is a switch on this one agent."""

import math
from typing import Protocol

import numpy as np

from bench.compiled import Part
from bench.deep.features import Features, Pixels
from bench.deep.head import Head, Values
from bench.deep.one_hot import stays_indexed
from bench.deep.replay import Batch, Replay
from bench.envs.space import Space, valid_count
from bench.exploration import Explorer
from bench.learning import Learning
from bench.measures import Tally
from bench.spec import RunSpec


class Network(Protocol):
    """Inputs are [rows, inputs]. Outputs are written to `out`, [rows, outputs]."""

    parameter_count: int

    def predict(self, inputs: np.ndarray, out: np.ndarray, noisy: bool) -> None: ...

    def predict_target(self, inputs: np.ndarray, out: np.ndarray) -> None: ...

    def forward(self, inputs: np.ndarray, out: np.ndarray) -> None:
        """The pass that the next call, which must be `step`, differentiates."""

    def step(self, output_gradient: np.ndarray, lr: float) -> float:
        """Returns the gradient's norm, and changes nothing if that is not finite."""

    def update_target(self, tau: float) -> None: ...

    def redraw_noise(self) -> None: ...


class DQN(Part):
    def __init__(
        self, spec: RunSpec, space: Space, network: Network, replay: Replay, explorer: Explorer
    ) -> None:
        algo, rows, actions = spec.algo, spec.algo.batch_size, space.n_actions
        self.network, self.replay, self.explorer = network, replay, explorer
        self.clock = explorer.clock
        self.learning = Learning(algo, explorer.clock)
        expand = not stays_indexed(spec, space)
        self.features: Features | Pixels = (
            Pixels() if space.is_image else Features(space, rows, spec.net.normalize, expand)
        )
        self.head = Head(spec, space)
        self.batch = Batch(rows, space)
        self.acting = Values(spec, 1, actions)
        self.now, self.picking, self.scoring = (Values(spec, rows, actions) for _ in range(3))
        self.valid_actions = space.valid_actions
        self.warmup, self.train_every, self.updates = algo.warmup, algo.train_every, algo.updates
        self.double, self.noisy, self.noisy_evaluation = spec.double, spec.noisy, spec.eval.noise
        self.has_target = spec.target.name != "off"
        soft = spec.target.name == "soft"
        self.target_period, self.tau = (1, spec.target.tau) if soft else (spec.target.period, 1.0)
        self.tally = Tally()
        self.diverged = False
        if self.noisy:
            network.redraw_noise()

    def act(self, observation: np.ndarray) -> int:
        return self.explorer.choose(self.q_values(observation, True))

    def values(self, observation: np.ndarray) -> np.ndarray:
        return self.q_values(observation, self.noisy_evaluation)

    def q_values(self, observation: np.ndarray, noisy: bool) -> np.ndarray:
        inputs = self.features.of(observation.reshape(1, -1))
        self.network.predict(inputs, self.acting.outputs, noisy)
        self.head.read(self.acting)
        return self.acting.q[0, : valid_count(self.valid_actions, observation)]

    def observe(
        self,
        observation: np.ndarray,
        action: int,
        reward: float,
        next_observation: np.ndarray,
        terminated: bool,
        over: bool,
    ) -> None:
        reward, terminated = self.learning.signal(reward, terminated, over)
        self.replay.add(observation, action, reward, next_observation, terminated, over)
        steps = self.clock.steps + 1
        if steps % self.train_every == 0:
            for _ in range(self.updates):
                if steps > self.warmup and not self.diverged:
                    self.learn()
                if self.noisy:
                    self.network.redraw_noise()
        if self.has_target and steps % self.target_period == 0:
            self.network.update_target(self.tau)

    def learn(self) -> None:
        network, head, batch = self.network, self.head, self.batch
        self.replay.sample(batch, self.clock.progress())

        next_inputs = self.features.of(batch.next_observations)
        if self.has_target:
            network.predict_target(next_inputs, self.scoring.outputs)
        else:
            network.predict(next_inputs, self.scoring.outputs, True)
        head.read(self.scoring)
        if self.double:  # the online network picks, the target network scores
            network.predict(next_inputs, self.picking.outputs, True)
            head.read(self.picking)
        head.choose_next(batch, self.picking if self.double else self.scoring)

        network.forward(self.features.of(batch.observations), self.now.outputs)
        head.read(self.now)
        loss = head.compare(batch, self.now, self.scoring)
        norm = network.step(head.gradient, self.learning.rate()) if math.isfinite(loss) else loss
        if not math.isfinite(norm):
            self.diverged = True
            return
        self.replay.set_priorities(batch.slots, head.priorities)
        head.report(batch, self.now, norm, self.tally)
