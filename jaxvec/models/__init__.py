"""What a model reads and what it pays: encoders, objectives and their combination."""
