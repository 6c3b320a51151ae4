"""From a command line to the runs that it asks for. Only this package imports Hydra."""
