"""Mobile robots: a footprint, and the manoeuvres of a differential drive, a car or a base."""

from pathopt.cspaces.vehicles.space import VehicleSpace

__all__ = ["VehicleSpace"]
