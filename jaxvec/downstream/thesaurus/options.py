"""The options of `thesaurus` and `retrofit`."""

from dataclasses import dataclass

from jaxvec.config.options import Options, option
from jaxvec.config.run import TextOptions


@dataclass(frozen=True)
class WordNetOptions(Options):
    wordnet: str | None = option(None, "WordNet's folder, if it is not in a usual place.")


@dataclass(frozen=True)
class RetrofitOptions(WordNetOptions, TextOptions):
    hypernyms: bool = option(True, "Link WordNet's hypernyms too, not only its synonyms.")
    iterations: int = option(10, "Rounds of averaging.", low=1, high=1000)
