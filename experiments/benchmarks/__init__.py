"""Benchmarks. Each measures pathopt and its peers in one run."""
