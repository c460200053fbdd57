"""Reasoning as a belief MDP (Hauser 2009): statements, priced tests and background knowledge."""

from pathopt.belief.reasoning.background import Background
from pathopt.belief.reasoning.formula import Formula
from pathopt.belief.reasoning.knowledge import Knowledge
from pathopt.belief.reasoning.network import BayesianNetwork, Given, Independent
from pathopt.belief.reasoning.problem import Answer, Problem, Test
from pathopt.belief.reasoning.table import JointTable

__all__ = [
    "Answer",
    "Background",
    "BayesianNetwork",
    "Formula",
    "Given",
    "Independent",
    "JointTable",
    "Knowledge",
    "Problem",
    "Test",
]
