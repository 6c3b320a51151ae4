"""Drawing slots in proportion to their priorities, in logarithmic time."""

import numpy as np

from bench.compiled import Part


class SumTree(Part):
    """Node n holds the sum of nodes 2n and 2n + 1. Sums are recomputed, so they never drift."""

    def __init__(self, slots: int) -> None:
        self.depth = (slots - 1).bit_length()
        self.leaves = 1 << self.depth
        self.nodes = np.zeros(2 * self.leaves)

    def total(self) -> float:
        return float(self.nodes[1])

    def get(self, slot: int) -> float:
        return float(self.nodes[self.leaves + slot])

    def set(self, slot: int, priority: float) -> None:
        nodes, node = self.nodes, self.leaves + slot
        nodes[node] = priority
        while node > 1:
            priority += nodes[node ^ 1]
            node >>= 1
            nodes[node] = priority

    def find(self, masses: np.ndarray, slots: np.ndarray) -> None:
        """The slot, never an empty one, in which each cumulative mass falls. Uses up `masses`."""
        nodes = self.nodes
        for row in range(len(slots)):
            slots[row] = 1
        for _ in range(self.depth):  # all rows a level at a time, so that their loads overlap
            for row in range(len(slots)):
                left = 2 * slots[row]
                goes_right = (masses[row] >= nodes[left]) & (nodes[left + 1] > 0)
                masses[row] -= nodes[left] * goes_right
                slots[row] = left + goes_right
        for row in range(len(slots)):
            slots[row] -= self.leaves
