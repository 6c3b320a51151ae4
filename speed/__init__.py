"""Timings of qbench beside its peers: `python -m speed`."""
