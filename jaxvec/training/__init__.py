"""Sparse gradients, the step, the loop, split tables, replicas, checkpoints and metrics."""
