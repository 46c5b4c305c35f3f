"""A run before it trains: where it is, what it starts from, and how it reads its corpus."""

import dataclasses
import functools
import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from jaxvec._io import forks, progress
from jaxvec.config.run import TEXT_ONLY, CorpusOptions, WindowOptions
from jaxvec.data.text import pairs, vocabulary
from jaxvec.data.text.corpus import Corpus, Source, encode, paths_in
from jaxvec.data.text.phrases import Passes
from jaxvec.downstream.sentences import refuse_unknown_encoder
from jaxvec.errors import JaxvecError
from jaxvec.runs.config import Config
from jaxvec.runs.pretrained import Pretrained
from jaxvec.vectors.cooccurrence import Cooccurrence

READING = [*CorpusOptions.names(), *WindowOptions.names()]

_BY_LINE = "lines", "documents", "sentences"  # Kinds of data in which an empty line counts.


class Run(NamedTuple):
    config: Config
    inapplicable: list[str]  # The options that mean nothing for this kind of corpus.
    tokenizer: str | None
    pretrained: Pretrained | None  # What --init_from names.
    folder: Path | None = None  # The workdir, if there is one.
    leader: bool = True  # Of several processes, only one writes.

    @classmethod
    def of(cls, corpus: Source | Cooccurrence, options: Mapping[str, Any]) -> "Run":
        """Checks the options against each other, and against this kind of corpus."""
        config = Config.of(options)
        inapplicable, reason = (
            [] if paths_in(corpus) else TEXT_ONLY,
            "Token lists are taken verbatim",
        )
        tokenizer = None if inapplicable else config.applicable().get("tokenizer")
        if isinstance(corpus, Cooccurrence):
            inapplicable, reason = [*READING, "held_out"], "The counts are already made"
            tokenizer = corpus.tokenizer
            if config.prototype.data != "cooccurrence":
                raise JaxvecError("This --model needs text. Give one that learns from counts.")
        if given := sorted(options.keys() & inapplicable):
            raise JaxvecError(f"{reason}, so {given[0]} does not apply.")
        refuse_unknown_encoder(config.watch.encoder)
        if config.prototype.trained:
            forks.refuse_inherited_jax()
        if pretrained := Pretrained.named(config.model.init_from):
            dim = pretrained.vectors.matrix.shape[1]
            if options.get("dim", dim) != dim:
                raise JaxvecError(
                    f"The vectors in --init_from have dimension {dim}. Leave --dim out."
                )
            config = config.replace(dim=dim)
        return cls(config, inapplicable, tokenizer, pretrained)

    @property
    def output(self) -> Path | None:
        """Where this process writes."""
        return self.folder if self.leader else None

    @property
    def shown(self) -> bool:
        return self.config.runtime.progress and self.leader

    def read(self, source: Source | Cooccurrence) -> Any:
        """The encoded corpus. Counts, and a corpus that is encoded already, stay as they are."""
        if isinstance(source, Corpus | Cooccurrence):
            return source
        config, say = self.config, functools.partial(progress.say, shown=self.shown)
        if config.paired:
            trees = config.window.context == "dependency"
            corpus: Corpus = pairs.encode(
                source, config.corpus, trees, self.output, say, config.prototype.one_vocabulary
            )
        else:
            corpus = self._text(source)
        say(corpus.describe())
        return corpus

    def _text(self, source: Source) -> Corpus:
        kind, options = self.config.prototype.data, self.config.corpus
        known: Passes = ()
        choose: vocabulary.Chooser = vocabulary.every if kind == "lines" else vocabulary.choose
        if self.pretrained:  # Its words were made with its phrases.
            choose, trained = (
                vocabulary.grown(self.pretrained.rows),
                self.pretrained.vectors.trained,
            )
            known = trained.phrases if trained and not options.phrases else ()
        between = "\n" if kind == "sentences" else ""  # A file's end is a document's too.
        corpus = encode(source, options, self.output, choose, known, between)
        if kind not in _BY_LINE:
            return corpus
        digest = hashlib.sha256(corpus.digest.encode() + corpus.filled.tobytes()).hexdigest()
        return dataclasses.replace(corpus, digest=digest)


def corpus_key(config: Config) -> tuple:
    """Equal for configs under which one source gives the same corpus."""
    kind, context = (
        config.prototype.data,
        config.paired and (config.window.context, config.prototype.one_vocabulary),
    )
    return config.corpus, config.model.init_from, kind in _BY_LINE and kind, context
