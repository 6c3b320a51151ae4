"""DQN and its family: one agent, whose variants are switches."""
