"""The one step, the row-wise optimisers, replicas, the loop and checkpoints."""
