"""From text to ids, and from ids to batches and co-occurrence counts."""
