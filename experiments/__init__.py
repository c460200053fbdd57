"""The paper's experiments, and benchmarks against peers."""
