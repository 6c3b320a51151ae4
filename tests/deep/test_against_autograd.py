"""The compiled agent against a DQN written from the papers, in torch with autograd."""

import itertools

import numpy as np
import pytest
import torch
from torch.nn import functional

from bench.build import policy_of
from tests.running import finish, start, train

SMALL = (
    "env=acrobot net.hidden=[20,9] algo.batch_size=13 algo.lr=1e-3 algo.lr_decay=0 steps=300 "
    "algo.warmup=300 eval.episodes=0 head.atoms=11 head.v_min=-4 head.v_max=1 head.quantiles=5 "
    "algo.reward_scale=1 env.max_steps=7 net.normalize=off"
)


class Reference:
    def __init__(self, spec, weights):
        self.spec = spec
        self.online = {
            k: torch.tensor(v, dtype=torch.float64, requires_grad=True) for k, v in weights.items()
        }
        self.target = {k: v.detach().clone() for k, v in self.online.items()}
        kind = torch.optim.Adam if spec.algo.optimizer == "adam" else torch.optim.SGD
        self.optimizer = kind(self.online.values(), lr=spec.algo.lr)
        self.support = torch.linspace(spec.head.v_min, spec.head.v_max, spec.head.atoms).double()

    def atoms(self, weights, noise, x):
        def linear(index, x):
            weight = weights[f"weight{index}"]
            if self.spec.noisy:
                weight = weight + weights[f"sigma{index}"] * noise[index]
            return x @ weight[1:] + weight[0] * self.spec.net.bias

        shared = linear(0, x).relu()
        atoms = linear(2, linear(1, shared).relu()).unflatten(1, (3, -1))
        if self.spec.dueling:
            value = linear(4, linear(3, shared).relu())
            atoms = value[:, None] + atoms - atoms.mean(1, keepdim=True)
        return atoms

    def q(self, atoms):
        return (
            atoms.softmax(2) @ self.support
            if self.spec.head.name == "categorical"
            else atoms.mean(2)
        )

    def losses(self, predicted, following, reward, discount):
        name = self.spec.head.name
        if name == "categorical":
            moved = (reward + discount * self.support).clamp(self.support[0], self.support[-1])
            gap = self.support[1] - self.support[0]
            share = (1 - (moved[:, None, :] - self.support[:, None]).abs() / gap).clamp(min=0)
            target = (share * following.softmax(1)[:, None]).sum(2)
            return functional.cross_entropy(predicted, target, reduction="none")
        target = reward + discount * following
        if name == "quantile":
            error = target[:, None, :] - predicted[:, :, None]
            tau = (torch.arange(error.shape[1]) + 0.5)[:, None] / error.shape[1]
            huber = functional.huber_loss(error, 0 * error.detach(), reduction="none")
            return ((tau - (error < 0).double()).abs() * huber).mean(2).sum(1)
        if self.spec.algo.loss == "huber":
            return functional.huber_loss(predicted, target, reduction="none")[:, 0]
        return (predicted - target)[:, 0] ** 2 / 2

    def learn(self, batch, noise):
        s, r, d, s2, w = (
            torch.tensor(array).double()
            for array in (
                batch.observations,
                batch.rewards,
                batch.discounts,
                batch.next_observations,
                batch.weights,
            )
        )
        rows = torch.arange(len(s))
        with torch.no_grad():
            online = self.atoms(self.online, noise[0], s2)
            scoring = (
                online if self.spec.target.name == "off" else self.atoms(self.target, noise[1], s2)
            )
            following = scoring[rows, self.q(online if self.spec.double else scoring).argmax(1)]
        predicted = self.atoms(self.online, noise[0], s)[rows, batch.actions]
        losses = self.losses(predicted, following, r[:, None], d[:, None])
        self.optimizer.zero_grad()
        (w * losses).mean().backward()
        norm = torch.nn.utils.clip_grad_norm_(
            self.online.values(), self.spec.algo.max_grad_norm or np.inf
        )
        self.optimizer.step()
        return losses.detach().numpy(), float(norm)

    def update_target(self, tau):
        for name, target in self.target.items():
            target.lerp_(self.online[name].detach(), tau)


def noise_matrices(network):
    def outer(noise, place):
        own = noise[place["noise"] :]
        rows = 1 + place["inputs"]
        return torch.tensor(np.outer(own[:rows], own[rows : rows + place["units"]]))

    return [[outer(noise, place) for place in network.places] for noise in network.noise]


@pytest.mark.parametrize(
    "switches",
    [
        "double=off", "double=on", "replay=off", "target=off", "target=soft target.tau=0.1",
        "algo.loss=huber algo.reward_scale=1.1", "algo.max_grad_norm=0.1 algo.optimizer=sgd",
        "algo.max_grad_norm=0.1", "net.bias=off", "dueling=on", "noisy=on", "noisy=on net.bias=off",
        "replay=prioritized", "n_step=3", "head=categorical", "head=quantile", "algo=rainbow",
        "algo=rainbow head=quantile",
    ],
)  # fmt: skip
def test_compiled_updates_match_autograd_over_many_steps(switches):
    run = start(SMALL, switches)
    agent, reference = run.agent, Reference(run.spec, policy_of(run.agent))
    finish(run)  # all of it warm-up, to fill the buffer
    for update in range(100):
        noise, norms_before = noise_matrices(agent.network), agent.tally.grad_norm
        agent.learn()
        losses, norm = reference.learn(agent.batch, noise)
        np.testing.assert_allclose(agent.head.losses, losses, rtol=2e-3, atol=2e-5)
        assert agent.tally.grad_norm - norms_before == pytest.approx(norm, rel=2e-3)
        agent.network.redraw_noise()
        if update % 10 == 9:
            agent.network.update_target(agent.tau)
            reference.update_target(agent.tau)
    for name, weights in policy_of(agent).items():
        np.testing.assert_allclose(weights, reference.online[name].detach(), atol=2e-4)


COMBINATIONS = [
    f"head={head} replay={replay} target={target} double={double} "
    f"dueling={dueling} noisy={noisy} n_step={n}"
    for head, replay, target, double, dueling, noisy, n in itertools.product(
        ("scalar", "categorical", "quantile"), ("on", "off", "prioritized"), ("on", "off", "soft"),
        ("on", "off"), ("on", "off"), ("on", "off"), (1, 3),
    )
]  # fmt: skip


def test_every_combination_of_switches_runs_on_both_networks_to_the_same_loss():
    for switches in COMBINATIONS:
        compiled, through_torch = (
            train(
                SMALL,
                switches,
                f"steps=20 algo.warmup=14 algo.train_every=2 log.points=1 net.backend={backend}",
            )
            for backend in ("compiled", "torch")
        )
        assert compiled.status == "finished"
        loss = compiled.tables["metrics"]["loss"]
        assert loss == pytest.approx(through_torch.tables["metrics"]["loss"], rel=1e-3), switches


def test_switches_share_one_compiled_agent():
    types = {start(SMALL, switches).agent._numba_type_ for switches in COMBINATIONS[::7]}
    assert len(types) == 1
