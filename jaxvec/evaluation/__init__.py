"""Scores for vectors: word similarity and analogies, with coverage and intervals."""
