"""train() and batches(): a run from its corpus to its vectors."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import jax

from jaxvec import defaults, parts, progress, record
from jaxvec.config import TEXT_ONLY, Config
from jaxvec.errors import JaxvecError
from jaxvec.files import PathLike, path_of
from jaxvec.pipeline.stream import Stream
from jaxvec.text.corpus import Corpus, Source, encode, paths_in
from jaxvec.training import devices, loop, monitor
from jaxvec.training.step import Tables
from jaxvec.vectors import workdir as folders
from jaxvec.vectors.space import Vectors


def train(corpus: Source, workdir: PathLike | None = None, **options: Any) -> Vectors:
    """Trains word vectors.

    Args:
      corpus: a file, folder, glob or name, a list of those, or any iterable of token lists.
      workdir: a folder for the config, metrics, checkpoint and vectors. If it already holds this
        very run, finished, that is returned. With None nothing is stored.
      **options: any flag of `jaxvec train`; `docs/options.md` lists them.
    """
    config = _config(corpus, options)
    paths = paths_in(corpus)
    if workdir is None:
        config, encoded = _read(config, corpus, None)
        return _vectors(config, encoded, _fit(config, encoded, lambda metrics: None), paths)

    folder = path_of(workdir)
    with folders.locked(folder):
        known = record.options_of(config, verbatim=paths is None).items()
        record.refuse_other_run(folder, {name: value for name, value in known if value is not None})
        config, encoded = _read(config, corpus, folder)
        facts = record.record_of(config, encoded, paths, jax.default_backend())
        record.refuse_other_run(folder, facts["options"], encoded.digest)
        if folders.finished(folder):
            progress.say(f"{folder} already holds this run.", config.runtime.progress)
            return folders.load(folder)

        folders.start(folder, facts)
        tables = _fit(config, encoded, lambda metrics: folders.append_metrics(folder, metrics))
        vectors = _vectors(config, encoded, tables, paths)
        contexts = tables["outputs"].values if "outputs" in tables else None
        folders.finish(folder, vectors, encoded.vocabulary.counts, contexts)

        from jaxvec.training import checkpoints  # Orbax is slow to import.

        checkpoints.save(folder / folders.CHECKPOINTS, _words(config, encoded), tables)
        return vectors


def batches(corpus: Source, **options: Any) -> Stream:
    """The seeded (center, context, negatives) batches of a corpus, for a trainer of your own.

    Takes `train`'s options for the corpus, the window and the noise, and `epochs` and `seed`.
    Here `batch_size` counts pairs.
    """
    config = _config(corpus, options)
    for name in options.keys() - parts.STREAM_OPTIONS:
        raise JaxvecError(f"{name} does not apply to a stream of batches. Leave it out.")
    encoded = encode(corpus, config.corpus)
    return parts.stream(defaults.with_sample(config, encoded), encoded)


def _config(corpus: Source, options: Mapping[str, Any]) -> Config:
    if paths_in(corpus) is None:
        for name in options.keys() & TEXT_ONLY:
            raise JaxvecError(f"Token lists are taken verbatim, so {name} does not apply.")
    config = Config.of(options)
    defaults.check_devices(config)
    return config


def _read(config: Config, corpus: Source, scratch: Path | None) -> tuple[Config, Corpus]:
    encoded = encode(corpus, config.corpus, scratch)
    progress.say(encoded.describe(), config.runtime.progress)
    return defaults.resolve(config, encoded), encoded


def _words(config: Config, corpus: Corpus) -> int:
    """The words that a run reads, counted before subsampling, as the C tools count them."""
    return config.optimizer.epochs * corpus.tokens


def _fit(config: Config, corpus: Corpus, log: Callable[[dict[str, Any]], None]) -> Tables:
    trainer, options = parts.trainer(config, corpus), config.optimizer
    mesh = devices.mesh(config.runtime.devices or 1)
    values = trainer.model.initial_tables(config.model.dim, options.seed)
    chunking = parts.chunking(config, corpus)
    with progress.bar(_words(config, corpus), config.runtime.progress) as show:

        def on_report(report: monitor.Report) -> None:
            words = round(report.progress * _words(config, corpus))
            metrics = {
                "epoch": report.progress * options.epochs,
                "words": words,
                "seconds": report.seconds,
                "words_per_second": words / report.seconds,
                "loss": report.loss,
            }
            log(metrics)
            show(metrics)

        tables = loop.train(
            trainer, values, chunking, mesh, options.epochs, options.seed, on_report
        )
    untouched = not any(table.values.any() for name, table in tables.items() if name != "inputs")
    if untouched and len(corpus.vocabulary.words) > 1:
        raise JaxvecError("Subsampling left no pair of words to train on. Use --sample=0.")
    return tables


def _vectors(config: Config, corpus: Corpus, tables: Tables, paths: list | None) -> Vectors:
    tokenizer = config.corpus.tokenizer if paths else None
    return Vectors(corpus.vocabulary.words, tables["inputs"].values, tokenizer)
