"""From stored runs to statistics, figures and a report."""

from analysis.stats import interval
from analysis.study import Study, load

__all__ = ["Study", "interval", "load"]
