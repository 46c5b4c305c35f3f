"""Running a grid of trials, and reporting on it. `docs/sweeps.md` describes both."""
