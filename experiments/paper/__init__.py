"""Section 5 of Hauser (2009): greedy against random shortcutting."""
