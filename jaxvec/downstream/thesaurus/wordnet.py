"""WordNet, through NLTK's reader."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from jaxvec._io.files import PathLike, path_of
from jaxvec.errors import JaxvecError, UnknownWordError
from jaxvec.evaluation.outcomes import Baseline

MEASURES = ("path", "wup")

_SYSTEM = Path("/usr/share/wordnet")
_FILES_OF_LEXICOGRAPHERS = 45


@dataclass(frozen=True)
class WordNet:
    """The database in `folder`, or else in $WNSEARCHDIR, /usr/share/wordnet or NLTK's data."""

    folder: PathLike | None = None

    def synonyms(self, word: str) -> list[str]:
        """The other words of all its senses, those of the most common sense first."""
        return _words(self._known(word), word)

    def hypernyms(self, word: str) -> list[str]:
        """The words for what it is a kind or an instance of."""
        senses = self._known(word)
        return _words([up for s in senses for up in s.hypernyms() + s.instance_hypernyms()], word)

    def similarity(self, a: str, b: str, measure: str = "path") -> float | None:
        """`path` or Wu and Palmer's `wup`, of their closest senses in one part of speech.

        None if a word is unknown, and 0 if they have no part of speech in common.
        """
        if measure not in MEASURES:
            raise JaxvecError(f"WordNet's measures are {' and '.join(MEASURES)}, not {measure!r}.")
        first, second = self._senses(a), self._senses(b)
        if not first or not second:
            return None
        pairs = ((x, y) for x in first for y in second if _part(x) == _part(y))
        return max((getattr(x, f"{measure}_similarity")(y) or 0.0 for x, y in pairs), default=0.0)

    def baseline(self, measure: str = "path") -> Baseline:
        return Baseline(partial(self.similarity, measure=measure))

    def links(self, hypernyms: bool) -> Iterator[list[str]]:
        """Each word of each sense, followed by its synonyms and maybe its hypernyms."""
        for sense in self._reader.all_synsets():
            related = _words([sense, *(sense.hypernyms() if hypernyms else [])])
            yield from ([word, *related] for word in _words([sense]))

    def _senses(self, word: str) -> list:
        return self._reader.synsets("_".join(word.split()))

    def _known(self, word: str) -> list:
        if not (senses := self._senses(word)):
            raise UnknownWordError(f"{word!r} is not in WordNet.")
        return senses

    @cached_property
    def _reader(self) -> Any:
        from nltk.corpus.reader.wordnet import WordNetCorpusReader

        class Reader(WordNetCorpusReader):
            """Debian's copy lacks two files, which serve nothing that we use."""

            def open(self, file: str) -> Any:
                if file != "lexnames":
                    with _on_nltk_path(root):
                        return super().open(file)
                return io.StringIO("".join(f"{n} {n} 0\n" for n in range(_FILES_OF_LEXICOGRAPHERS)))

            def map_wn(self, version: str = "") -> None:
                return None

        given = self.folder or os.environ.get("WNSEARCHDIR") or (_SYSTEM.is_dir() and _SYSTEM)
        root = str(path_of(given).resolve()) if given else None
        with warnings.catch_warnings(record=True, action="always") as warned:
            try:
                with _on_nltk_path(root):
                    return Reader(root or _in_nltk_data(), None)
            except (OSError, LookupError) as error:
                # NLTK refuses data that others may write to, and says how to mend that.
                advice = [str(each.message) for each in warned if each.category is RuntimeWarning]
                if advice or isinstance(error, PermissionError):
                    reason = " ".join((advice or [str(error)])[0].split())
                    raise JaxvecError(f"Cannot open WordNet. {reason}") from error
                raise JaxvecError(
                    f"No WordNet found{f' in {given}' if given else ''}. Install Debian's "
                    "wordnet-base, run `python -m nltk.downloader wordnet`, or name the folder "
                    "that has data.noun with --wordnet."
                ) from error


@contextmanager
def _on_nltk_path(folder: str | None) -> Iterator[None]:
    """NLTK opens files only below the folders on its path, so ours is there while one is opened."""
    import nltk

    if folder:
        nltk.data.path.append(folder)
    try:
        yield
    finally:
        if folder:
            nltk.data.path.remove(folder)


def _in_nltk_data() -> Any:
    """Unpacked or zipped, in the order in which NLTK's own loader looks."""
    import nltk

    try:
        return nltk.data.find("corpora/wordnet")
    except LookupError:
        return nltk.data.find("corpora/wordnet.zip/wordnet/")


def _part(sense: Any) -> str:
    return sense.pos().replace("s", "a")  # Satellites are adjectives too.


def _words(senses: list, other_than: str = "") -> list[str]:
    names = dict.fromkeys(name for sense in senses for name in sense.lemma_names())
    return [name for name in names if name.lower() != "_".join(other_than.lower().split())]
