"""CartPole, Acrobot and MountainCar, compiled. Tests hold them to Gymnasium's, step by step."""

from math import cos, inf, pi, sin

import numpy as np

from bench.compiled import Part, kernel
from bench.envs.space import Space

Step = tuple[np.ndarray, float, bool, bool]


class CartPole(Part):
    """Barto, Sutton and Anderson 1983, by Euler's method."""

    gym_id = "CartPole-v1"
    space = Space.continuous([4.8, inf, 0.42, inf], n_actions=2)

    def __init__(self, resets: np.random.Generator) -> None:
        self.resets = resets
        self.state = np.zeros(4)
        self.observation = np.zeros(4, np.float32)

    def reset(self) -> np.ndarray:
        for i in range(4):
            self.observation[i] = self.state[i] = self.resets.uniform(-0.05, 0.05)
        return self.observation

    def step(self, action: int) -> Step:
        gravity, pole_mass, total_mass, half_length, dt = 9.8, 0.1, 1.1, 0.5, 0.02
        state = self.state
        angle, spin = state[2], state[3]
        force = 10.0 if action == 1 else -10.0
        push = (force + pole_mass * half_length * spin**2 * sin(angle)) / total_mass
        inertia = half_length * (4 / 3 - pole_mass * cos(angle) ** 2 / total_mass)
        angular = (gravity * sin(angle) - cos(angle) * push) / inertia
        linear = push - pole_mass * half_length * angular * cos(angle) / total_mass
        for i, rate in enumerate((state[1], linear, spin, angular)):
            state[i] += dt * rate
            self.observation[i] = state[i]
        fell = abs(state[0]) > 2.4 or abs(state[2]) > 12 * pi / 180
        return self.observation, 1.0, fell, fell


class MountainCar(Part):
    """Moore 1990."""

    gym_id = "MountainCar-v0"
    space = Space.continuous([1.2, 0.07], n_actions=3)

    def __init__(self, resets: np.random.Generator) -> None:
        self.resets = resets
        self.state = np.zeros(2)
        self.observation = np.zeros(2, np.float32)

    def reset(self) -> np.ndarray:
        return self.move_to(self.resets.uniform(-0.6, -0.4), 0.0)

    def step(self, action: int) -> Step:
        velocity = self.state[1] + ((action - 1) * 0.001 - 0.0025 * cos(3 * self.state[0]))
        velocity = min(0.07, max(-0.07, velocity))
        position = min(0.6, max(-1.2, self.state[0] + velocity))
        if position == -1.2 and velocity < 0:
            velocity = 0.0
        arrived = position >= 0.5 and velocity >= 0
        return self.move_to(position, velocity), -1.0, arrived, arrived

    def move_to(self, position: float, velocity: float) -> np.ndarray:
        self.observation[0] = self.state[0] = position
        self.observation[1] = self.state[1] = velocity
        return self.observation


Joints = tuple[float, float, float, float]  # both angles, then their rates


@kernel
def acrobot_rates(at: Joints, torque: float) -> Joints:
    """For links of unit mass, length and inertia, each balanced at its middle."""
    shoulder, elbow, shoulder_rate, elbow_rate = at
    inertia, coupling = 3.5 + cos(elbow), 1.25 + 0.5 * cos(elbow)
    lower = 4.9 * sin(shoulder + elbow)
    swing = sin(elbow) * elbow_rate * (0.5 * elbow_rate + shoulder_rate)
    upper = 14.7 * sin(shoulder) + lower - swing
    drive = torque + coupling / inertia * upper - 0.5 * shoulder_rate**2 * sin(elbow) - lower
    elbow_change = drive / (1.25 - coupling**2 / inertia)
    return shoulder_rate, elbow_rate, -(coupling * elbow_change + upper) / inertia, elbow_change


@kernel
def ahead(at: Joints, by: Joints, dt: float) -> Joints:
    return at[0] + dt * by[0], at[1] + dt * by[1], at[2] + dt * by[2], at[3] + dt * by[3]


class Acrobot(Part):
    """Sutton 1996, by one Runge-Kutta step."""

    gym_id = "Acrobot-v1"
    space = Space.continuous([1, 1, 1, 1, 4 * pi, 9 * pi], n_actions=3)

    def __init__(self, resets: np.random.Generator) -> None:
        self.resets = resets
        self.state = np.zeros(4)
        self.observation = np.zeros(6, np.float32)

    def reset(self) -> np.ndarray:
        for i in range(4):
            self.state[i] = np.float32(self.resets.uniform(-0.1, 0.1))
        return self.observe()

    def step(self, action: int) -> Step:
        state, torque, dt = self.state, action - 1.0, 0.2
        at = state[0], state[1], state[2], state[3]
        k1 = acrobot_rates(at, torque)
        k2 = acrobot_rates(ahead(at, k1, dt / 2), torque)
        k3 = acrobot_rates(ahead(at, k2, dt / 2), torque)
        k4 = acrobot_rates(ahead(at, k3, dt), torque)
        for i in range(4):
            state[i] += dt / 6 * (k1[i] + 2 * k2[i] + 2 * k3[i] + k4[i])
        for joint, limit in enumerate((4 * pi, 9 * pi)):
            state[joint] = (state[joint] + pi) % (2 * pi) - pi
            state[2 + joint] = min(limit, max(-limit, state[2 + joint]))
        raised = -cos(state[0]) - cos(state[0] + state[1]) > 1
        return self.observe(), 0.0 if raised else -1.0, raised, raised

    def observe(self) -> np.ndarray:
        for joint in range(2):
            self.observation[2 * joint] = cos(self.state[joint])
            self.observation[2 * joint + 1] = sin(self.state[joint])
            self.observation[4 + joint] = self.state[2 + joint]
        return self.observation


CLASSIC: dict[str, type[CartPole | Acrobot | MountainCar]] = {
    "cartpole": CartPole,
    "acrobot": Acrobot,
    "mountaincar": MountainCar,
}
