"""The errors that a user can mend. The command prints them without a traceback."""


class JaxvecError(ValueError):
    """A mistake in the input or the options; the message names the cause and the remedy."""


class UnknownWordError(JaxvecError, KeyError):
    """A word that has no vector."""

    __str__ = ValueError.__str__  # KeyError would put the message in quotes.


class DivergedError(JaxvecError):
    """Training blew up, and no result was saved."""
