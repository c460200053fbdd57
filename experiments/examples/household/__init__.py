"""Section 3.4: a robot searches a home for an item, and pays to learn which places it can reach."""

from pathopt.experiments.examples.household.home import Home, Location, invent, load
from pathopt.experiments.examples.household.model import Search
from pathopt.experiments.examples.household.study import run

__all__ = ["Home", "Location", "Search", "invent", "load", "run"]
