"""How far a run has come."""

from bench.compiled import Part


class Clock(Part):
    """Counts completed steps and episodes. The budget is in one or the other."""

    def __init__(self, budget: int, counts_episodes: bool) -> None:
        self.budget, self.counts_episodes = budget, counts_episodes
        self.steps = self.episodes = 0

    def read(self, episodes: bool) -> int:
        return self.episodes if episodes else self.steps

    def spent(self) -> int:
        return self.read(self.counts_episodes)

    def progress(self) -> float:
        return self.spent() / self.budget
