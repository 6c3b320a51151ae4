"""From a network's outputs to action values, and from a batch to the outputs' gradient."""

import numpy as np

from bench.arrays import clear, copy
from bench.compiled import Part, kernel, vector_kernel
from bench.deep import losses
from bench.deep.replay import Batch
from bench.envs.space import Space, valid_count
from bench.measures import Tally
from bench.spec import RunSpec

SCALAR, CATEGORICAL, QUANTILE = range(3)
f32 = np.float32


def atoms_of(spec: RunSpec) -> int:
    """How many outputs describe one action's value."""
    head = spec.head
    return {"scalar": 1, "categorical": head.atoms, "quantile": head.quantiles}[head.name]


class Values(Part):
    """One pass of the network over some observations."""

    def __init__(self, spec: RunSpec, rows: int, actions: int) -> None:
        atoms = atoms_of(spec)
        self.outputs = np.zeros((rows, (actions + spec.dueling) * atoms), f32)
        self.atoms = np.zeros((rows, actions, atoms), f32)  # values, logits or quantiles
        self.mass = np.zeros((rows, actions, atoms), f32)  # exp(logits), not yet normalised
        self.q = np.zeros((rows, actions), f32)


@kernel
def combine_streams(outputs: np.ndarray, atoms: np.ndarray) -> None:
    """Dueling, for one row: Q = V + A − the mean of A over actions (Wang et al. 2016)."""
    actions, width = atoms.shape
    value = outputs[actions * width :]
    for action in range(actions):
        advantage = outputs[action * width :]
        for z in range(width):
            value[z] -= advantage[z] * f32(1 / actions)
    for action in range(actions):
        advantage, combined = outputs[action * width :], atoms[action]
        for z in range(width):
            combined[z] = value[z] + advantage[z]


@vector_kernel
def subtract_peaks(logits: np.ndarray) -> None:
    for row in range(len(logits)):
        peak = logits[row, 0]
        for z in range(logits.shape[1]):
            peak = logits[row, z] if logits[row, z] > peak else peak
        for z in range(logits.shape[1]):
            logits[row, z] -= peak


@vector_kernel
def total(values: np.ndarray) -> np.float32:
    result = f32(0)
    for z in range(len(values)):
        result += values[z]
    return result


@vector_kernel
def expectation(mass: np.ndarray, support: np.ndarray) -> np.float32:
    weighted = weights = f32(0)
    for z in range(len(mass)):
        weighted += mass[z] * support[z]
        weights += mass[z]
    return weighted / weights


class Head(Part):
    def __init__(self, spec: RunSpec, space: Space) -> None:
        rows, atoms, scale = spec.algo.batch_size, atoms_of(spec), spec.algo.reward_scale
        self.kind = ("scalar", "categorical", "quantile").index(spec.head.name)
        self.dueling, self.huber = spec.dueling, spec.algo.loss == "huber"
        self.valid_actions = space.valid_actions
        self.support = np.linspace(
            spec.head.v_min * scale, spec.head.v_max * scale, atoms, dtype=f32
        )
        self.target_atoms = np.zeros(atoms, f32)
        self.atom_gradient = np.zeros(atoms, f32)
        self.gradient = np.zeros((rows, (space.n_actions + spec.dueling) * atoms), f32)
        self.next_actions = np.zeros(rows, np.int64)
        self.targets = np.zeros(rows)
        self.td_errors = np.zeros(rows)
        self.losses = np.zeros(rows)
        self.priorities = np.zeros(rows)

    def read(self, values: Values) -> None:
        """Fill in `values` from its outputs."""
        rows, actions, width = values.atoms.shape
        flat, q = values.atoms.reshape(-1), values.q.reshape(-1)
        if self.dueling:
            for row in range(rows):
                combine_streams(values.outputs[row], values.atoms[row])
        else:
            copy(values.outputs.reshape(-1), flat)
        atoms = flat.reshape(rows * actions, width)
        if self.kind == SCALAR:
            copy(flat, q)
        elif self.kind == QUANTILE:
            for i in range(len(q)):
                q[i] = total(atoms[i]) / f32(width)
        else:
            mass = values.mass.reshape(rows * actions, width)
            subtract_peaks(atoms)
            losses.exponentiate(flat, mass.reshape(-1))
            for i in range(len(q)):
                q[i] = expectation(mass[i], self.support)

    def choose_next(self, batch: Batch, picking: Values) -> None:
        for row in range(len(batch.actions)):
            q, best = picking.q[row], 0
            for action in range(1, valid_count(self.valid_actions, batch.next_observations[row])):
                best = action if q[action] > q[best] else best
            self.next_actions[row] = best

    def compare(self, batch: Batch, now: Values, scoring: Values) -> float:
        """The batch's mean loss against the chosen next actions' values. Sets `gradient`."""
        rows, mean_loss = len(batch.actions), 0.0
        clear(self.gradient.reshape(-1))
        for row in range(rows):
            action, next_value = batch.actions[row], scoring.q[row, self.next_actions[row]]
            target = losses.td_target(batch.rewards[row], batch.discounts[row], next_value)
            td_error = target - now.q[row, action]
            if self.kind == SCALAR:
                loss, self.atom_gradient[0] = losses.scalar_loss(td_error, self.huber)
            else:
                loss = self.distribution_loss(batch, now, scoring, row)
            self.targets[row], self.td_errors[row], self.losses[row] = target, td_error, loss
            self.priorities[row] = abs(td_error if self.kind == SCALAR else loss)
            self.spread(f32(batch.weights[row] / rows), action, self.gradient[row])
            mean_loss += batch.weights[row] * loss
        return mean_loss / rows

    def distribution_loss(self, batch: Batch, now: Values, scoring: Values, row: int) -> float:
        reward, discount, target = batch.rewards[row], batch.discounts[row], self.target_atoms
        action, next_action = batch.actions[row], self.next_actions[row]
        predicted = now.atoms[row, action]
        if self.kind == QUANTILE:
            next_quantiles = scoring.atoms[row, next_action]
            for z in range(len(target)):
                target[z] = losses.td_target(reward, discount, next_quantiles[z])
            return losses.quantile_loss(predicted, target, self.atom_gradient)
        next_mass = scoring.mass[row, next_action]
        losses.project(reward, discount, self.support, next_mass, target)
        normaliser = f32(1) / total(next_mass)
        for z in range(len(target)):
            target[z] *= normaliser
        return losses.categorical_loss(predicted, now.mass[row, action], target, self.atom_gradient)

    def spread(self, weight: np.float32, action: int, gradient: np.ndarray) -> None:
        """Carry the taken action's gradient back to one row of outputs."""
        given = self.atom_gradient
        width = len(given)
        if not self.dueling:
            taken = gradient[action * width :]
            for z in range(width):
                taken[z] = weight * given[z]
            return
        actions = len(gradient) // width - 1
        for stream in range(actions + 1):
            share = 1.0 if stream == actions else (stream == action) - 1 / actions
            out = gradient[stream * width :]
            for z in range(width):
                out[z] = f32(share) * weight * given[z]

    def report(self, batch: Batch, now: Values, norm: float, tally: Tally) -> None:
        for row in range(len(batch.actions)):
            tally.add(
                np.float64(now.q[row, batch.actions[row]]), self.td_errors[row], self.losses[row]
            )
        tally.add_update(norm)
