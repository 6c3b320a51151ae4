"""Agents that keep their values in a table."""
