"""A probe's training, development and test sentences, and new text to apply it to."""

import functools
import os
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxvec import files
from jaxvec.errors import JaxvecError
from jaxvec.probes import entities, labelled
from jaxvec.text import sources, treebank
from jaxvec.text.treebank import Sentence
from jaxvec.tool_options import ProbeOptions

_TEST_SHARE, _DEV_SHARE = 0.2, 0.1
_FEWEST_DOCUMENTS = 10  # With fewer, sentences are held out.
_LONGEST = {"ner": 100_000, "pos": 100_000, "parse": 5000}  # Words in a sentence.


class Data(NamedTuple):
    name: str
    train: list[Sentence]
    dev: list[Sentence]
    test: list[Sentence]


def read(options: ProbeOptions) -> Data:
    """What has no file is held out of the training file, alike for every seed."""
    if not options.train:
        raise JaxvecError("--train is required.")
    given = options.train, options.dev, options.test
    paths = [[path for each in names for path in _paths(each)] for names in given]
    for path in {each.resolve() for each in paths[2]} & {each.resolve() for each in paths[1]}:
        raise JaxvecError(f"{path} is both --dev and --test. Leave --dev out.")
    train, dev, test = _alike([_sentences(each, options) if each else [] for each in paths])
    name = os.path.commonprefix([path.name for path in paths[2] or paths[0]]).rstrip("._- ")
    name = (name or files.path_of((options.test or options.train)[0]).parent.name or "test") + (
        "" if test else " (held out)"
    )
    if not test:
        train, test = _held_out(train, _TEST_SHARE)
    if not dev:
        train, dev = _held_out(train, _DEV_SHARE)
    return Data(name, train, dev, test)


def _paths(given: str) -> list[Path]:
    """A name that matches nothing is left to fail as a file does."""
    try:
        return sources.paths(given)
    except JaxvecError:
        return [files.path_of(given)]


def _sentences(paths: list[Path], options: ProbeOptions) -> list[Sentence]:
    if options.task == "classify":
        found = list(labelled.read(paths, options))
    else:
        found = []
        needed = ["tags"] * options.tags + ["heads", "labels"] * (options.task == "parse")
        for path in paths:
            lines, first = _lines(path, options), found[-1].document + 1 if found else 0
            ner = options.task == "ner"
            own = (
                entities.read(str(path), lines) if ner else treebank.read(str(path), lines, needed)
            )
            found += (s._replace(document=first + s.document) for s in _short(path, own, options))
    if not found:
        raise JaxvecError(f"{paths[0]} holds no sentence.")
    return found


def _lines(path: Path, options: ProbeOptions) -> Iterable[str]:
    return files.lines_of(str(path), files.read_text(path, options.encoding))


def _short(name: object, sentences: Iterable[Sentence], options: ProbeOptions) -> list[Sentence]:
    most, found = _LONGEST[options.task], list(sentences)
    for each in (each for each in found if len(each.words) > most):
        raise JaxvecError(
            f"{name}, line {each.line}: this sentence has {len(each.words):,} words, and the "
            f"limit is {most:,}. Split it."
        )
    return found


def _alike(parts: list[list[Sentence]]) -> list[list[Sentence]]:
    """Labels that differ only in case, width or a full stop get their first spelling."""
    spellings: dict[str, str] = {}

    @functools.cache
    def spelled(label: str) -> str:
        return spellings.setdefault(unicodedata.normalize("NFKC", label).lower().rstrip("."), label)

    def respelled(labels: Sequence[str] | None) -> list[str] | None:
        return None if labels is None else list(map(spelled, labels))

    return [[each._replace(labels=respelled(each.labels)) for each in part] for part in parts]


def _held_out(sentences: list[Sentence], share: float) -> tuple[list[Sentence], list[Sentence]]:
    """The rest, and that share of the documents, so that no name is known from its own article."""
    units = np.unique([each.document for each in sentences], return_inverse=True)[1]
    units = units if units.max() + 1 >= _FEWEST_DOCUMENTS else np.arange(len(sentences))
    if (count := units.max() + 1) < 2:
        raise JaxvecError("--train has too few sentences to hold some out. Give --dev and --test.")
    held = (np.random.default_rng(0).permutation(count) < max(1, round(share * count)))[units]
    return tuple([s for s, h in zip(sentences, held, strict=True) if h == side] for side in (0, 1))  # type: ignore[return-value]


def new(text: Any, options: ProbeOptions) -> list[Sentence]:
    """From a path, or from an iterable of strings, of token lists or of `Sentence`s."""
    name: Any = "The text"
    if isinstance(text, str | os.PathLike):
        text = _lines(name := files.path_of(text), options)
        suffixes = {suffix.lower() for suffix in name.suffixes}
        if treebank.SUFFIX in suffixes:
            text = treebank.read(str(name), text)
        elif ".conll" in suffixes:
            text = entities.read(str(name), text, tagged=False)
    found = [_sentence(each, line, options) for line, each in enumerate(text, 1)]
    if options.task == "classify":
        return found
    untagged = (each for each in found if each.words and not each.tags)
    for each in untagged if options.task == "parse" and options.tags else ():
        raise JaxvecError(
            f"{name}, line {each.line}: this parser needs parts of speech. Apply a `pos` probe "
            "first, or train the parser with --notags."
        )
    return _short(name, found, options)


def _sentence(given: Any, line: int, options: ProbeOptions) -> Sentence:
    if not isinstance(given, Iterable):
        raise JaxvecError(f"Sentence {line} is {given!r:.60}, not a string or a list of words.")
    sentence = given if isinstance(given, Sentence) else Sentence(given, line=line)
    if not isinstance(words := sentence.words, str):
        words = list(map(str, words))
        return sentence._replace(words=" ".join(words) if options.task == "classify" else words)
    return sentence if options.task == "classify" else sentence._replace(words=_tokens(words))


def _tokens(line: str) -> list[str]:
    """As English treebanks split text, with case and punctuation. NLTK respells quotes."""
    from nltk.tokenize import word_tokenize

    tokens = word_tokenize(line.replace("\u2019", "'"), preserve_line=True)
    return ['"' if token in ("``", "''") else token for token in tokens]
