"""The declarations of options, and the loader of FILE.py:NAME. Imports no JAX."""
