"""A probe's training, development and test sentences, and new text to apply it to."""

import functools
import os
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxvec._io import files, objects, progress
from jaxvec._io.columns import Say
from jaxvec.data.text import sources, treebank
from jaxvec.data.text.treebank import Sentence
from jaxvec.downstream.probes import conll, labelled
from jaxvec.downstream.probes.options import ProbeOptions
from jaxvec.errors import JaxvecError

_TEST_SHARE, _DEV_SHARE = 0.2, 0.1
_FEWEST_DOCUMENTS = 10  # With fewer, sentences are held out.
_FIELDS = {"ner": "labels", "pos": "tags", "parse": "relations", "classify": "labels"}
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
    files.refuse_streams("fit_on", [options.fit_on])
    given = options.train, options.dev, options.test
    paths = [[path for each in names for path in _paths(each)] for names in given]
    known, *others = ({each.resolve() for each in own} for own in paths)
    if both := others[0] & others[1]:
        raise JaxvecError(f"{min(both)} is both --dev and --test. Leave --dev out.")
    if both := known & set.union(*others):
        raise JaxvecError(
            f"{min(both)} is in --train, so it cannot be scored on. Leave it out of one."
        )
    if options.task == "classify":
        parts = labelled.read(paths, options, _sayer(options))
    else:
        parts = [_sentences(each, options) for each in paths]
    for own, sentences in zip(paths, parts, strict=True):
        if own and not sentences:
            raise JaxvecError(f"{own[0]} holds no sentence.")
    train, dev, test = _alike(parts, _FIELDS[options.task])
    names = [path.name for path in paths[2] or paths[0]]
    name = names[0][: labelled.shared_start(names)].rstrip("._- ")
    name = (name or files.path_of((options.test or options.train)[0]).parent.name or "test") + (
        "" if test else " (held out)"
    )
    if not test:
        train, test = held_out(train, _TEST_SHARE)
    if not dev:
        train, dev = held_out(train, _DEV_SHARE)
    return Data(name, train, dev, test)


def _paths(given: str) -> list[Path]:
    """A name that matches nothing is left to fail as a file does."""
    try:
        return sources.paths(given)
    except JaxvecError:
        return [files.path_of(given)]


def _sentences(paths: list[Path], options: ProbeOptions) -> list[Sentence]:
    found: list[Sentence] = []
    needed = ["tags"] if options.tags else []
    if options.task == "parse":
        needed += ["heads", "relations"]
    for path in paths:
        lines, first = _lines(path, options), found[-1].document + 1 if found else 0
        if options.task == "ner":
            columns = options.text_column, options.label_column
            own = conll.read(str(path), lines, True, *columns, _sayer(options))
        else:
            own = treebank.read(str(path), lines, needed)
        found += (s._replace(document=first + s.document) for s in _short(path, own, options))
    return found


def _sayer(options: ProbeOptions) -> Say:
    return functools.partial(progress.say, shown=options.progress)


def _lines(path: Path, options: ProbeOptions) -> Iterable[str]:
    return files.lines_of(str(path), files.read_text(path, options.encoding))


def _short(name: object, sentences: Iterable[Sentence], options: ProbeOptions) -> list[Sentence]:
    most, found = _LONGEST[options.task], list(sentences)
    if each := next((each for each in found if len(each.words) > most), None):
        raise JaxvecError(
            f"{name}, line {each.line}: this sentence has {len(each.words):,} words, and the "
            f"limit is {most:,}. Split it."
        )
    return found


def _alike(parts: list[list[Sentence]], field: str) -> list[list[Sentence]]:
    """Labels that differ only in case, width or a full stop get their first spelling."""
    spellings: dict[str, str] = {}

    @functools.cache
    def spelled(label: str) -> str:
        prefix = label[:2] if label[:2] in ("B-", "I-") else ""
        rest = label.removeprefix(prefix)
        key = unicodedata.normalize("NFKC", rest).lower().removesuffix(".0").rstrip(".")
        return prefix + spellings.setdefault(key, rest)

    parts = [[s._replace(**{field: [*map(spelled, getattr(s, field))]}) for s in p] for p in parts]  # type: ignore[arg-type]
    known, *others = (Counter(x for s in p for x in getattr(s, field) if x != "O") for p in parts)
    for own in others:
        if 2 * sum(own[label] for label in own.keys() - known) > own.total():
            raise JaxvecError(
                f"Most labels of --dev or --test are not in --train. They are {[*own][:5]!r:.100}, "
                f"and it has {[*known][:5]!r:.100}. Give files with the same labels."
            )
    return parts


def held_out(sentences: list[Sentence], share: float) -> tuple[list[Sentence], list[Sentence]]:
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
            text = conll.read(str(name), text, False, options.text_column, say=_sayer(options))
    else:
        text = objects.items(text, "a path or a list of sentences")
    found = [_sentence(each, line, options) for line, each in enumerate(text, 1)]
    if options.task == "classify":
        return found
    untagged = (each for each in found if each.words and not each.tags)
    if options.task == "parse" and options.tags and (each := next(untagged, None)):
        raise JaxvecError(
            f"{name}, line {each.line}: this parser needs parts of speech. Apply a `pos` probe "
            "first, or train the parser with --notags."
        )
    return _short(name, found, options)


def _sentence(given: Any, line: int, options: ProbeOptions) -> Sentence:
    if not isinstance(given, str | Sentence):
        given = list(objects.items(given, f"a string or a list of words for sentence {line}"))
    sentence = given if isinstance(given, Sentence) else Sentence(given, line=line)
    if not isinstance(words := sentence.words, str):
        words = [" ".join(str(word).split()) or "_" for word in words]
        return sentence._replace(words=" ".join(words) if options.task == "classify" else words)
    return sentence if options.task == "classify" else sentence._replace(words=_tokens(words))


def _tokens(line: str) -> list[str]:
    """As English treebanks split text, with case and punctuation. NLTK respells quotes."""
    from nltk.tokenize import word_tokenize

    tokens = word_tokenize(line.replace("\u2019", "'"), preserve_line=True)
    return ['"' if token in ("``", "''") else token for token in tokens]
