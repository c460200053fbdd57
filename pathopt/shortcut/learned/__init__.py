"""The learned belief: features of a leg, a small network over them, and its training."""
