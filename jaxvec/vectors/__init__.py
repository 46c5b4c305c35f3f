"""The result of training: queries, file formats and the workdir. Imports no JAX."""
