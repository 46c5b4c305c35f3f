"""The errors that a user can mend. The command prints them without a traceback."""


class JaxvecError(ValueError):
    """A mistake in the input or the options; the message names the cause and the remedy."""


class UnknownWordError(JaxvecError, KeyError):
    """A word that has no vector."""

    __str__ = ValueError.__str__  # KeyError would put the message in quotes.


class FailedRunError(JaxvecError):
    """Training gave no result, and the same run would end the same way again."""


class DivergedError(FailedRunError):
    """Training blew up, and no result was saved."""


class NothingLearnedError(FailedRunError):
    """Training left the vectors as they began, and no result was saved."""


class BusyError(JaxvecError):
    """Another process is training in this workdir."""


class Stopped(KeyboardInterrupt):
    """Ctrl-C or SIGTERM ended a run after a checkpoint. `signal` is None in the other processes."""

    def __init__(self, epoch: float | None, signal: int | None) -> None:
        saved = "" if epoch is None else f" and saved at epoch {epoch:.2f}"
        super().__init__(f"Stopped{saved}. The same command resumes.")
        self.epoch, self.signal = epoch, signal

    def __reduce__(self) -> tuple:
        return Stopped, (self.epoch, self.signal)
