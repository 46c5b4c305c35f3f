"""Downstream probes: small networks that are trained on vectors, to see what those are good for."""
