"""Running totals of what the updates saw, between two rows of the metrics table."""

import math

from bench.compiled import Part


class Tally(Part):
    def __init__(self) -> None:
        self.updates = 0
        self.interval_updates = self.samples = 0
        self.q = self.max_abs_q = self.td_error = self.loss = self.grad_norm = 0.0

    def add(self, q: float, td_error: float, loss: float) -> None:
        self.samples += 1
        self.q += q
        self.max_abs_q = max(self.max_abs_q, abs(q))
        self.td_error += abs(td_error)
        self.loss += loss

    def add_update(self, grad_norm: float) -> None:
        self.updates += 1
        self.interval_updates += 1
        self.grad_norm += grad_norm


def take(tally: Tally, reward_scale: float) -> dict[str, float]:
    """The means since the last call. Values are in the score's units, the loss in the learner's."""
    samples = tally.samples or math.nan
    means = {
        "updates": tally.updates,
        "loss": tally.loss / samples,
        "td_error": tally.td_error / samples / reward_scale,
        "mean_q": tally.q / samples / reward_scale,
        "max_abs_q": tally.max_abs_q / reward_scale if tally.samples else math.nan,
        "grad_norm": tally.grad_norm / (tally.interval_updates or math.nan),
    }
    tally.interval_updates = tally.samples = 0
    tally.q = tally.max_abs_q = tally.td_error = tally.loss = tally.grad_norm = 0.0
    return means
