"""Times phrases beside gensim's and TF-IDF beside scikit-learn's, from a file to the result.

    python experiments/benchmarks/text.py --corpus=enwiki-17m.txt.xz

It fails if the results differ. `docs/benchmarks.md` has the results, hardware and times.
"""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models.phrases import Phrases
from gensim.models.word2vec import LineSentence
from measuring import run, timed, write_tokens
from sklearn.feature_extraction.text import TfidfVectorizer

import jaxvec
from jaxvec.config.run import CorpusOptions
from jaxvec.data.text.corpus import LINE_END, encode


def row(job: str, theirs: float, ours: float) -> None:
    print(f"| {job} | {theirs:.1f} s | {ours:.1f} s | {theirs / ours:.1f}× |", flush=True)


def phrases(tokens: Path) -> None:
    def gensim() -> list[str]:
        frozen = Phrases(LineSentence(str(tokens)), scoring="npmi", threshold=0.5).freeze()
        return [token for line in frozen[LineSentence(str(tokens))] for token in line]

    options = CorpusOptions(min_count=1, phrases=1, phrase_score="npmi")
    (theirs, expected), (ours, corpus) = timed(gensim), timed(encode, tokens, options)
    words = np.array(corpus.vocabulary.words, object)
    assert words[corpus.ids[corpus.ids != LINE_END]].tolist() == expected
    row("Find and join phrases", theirs, ours)


def tfidf(tokens: Path, ngrams: int) -> None:
    def jaxvecs() -> tuple[list, Any]:
        vectors = jaxvec.train(tokens, model="tfidf", ngrams=ngrams, progress=False)
        return vectors.words, jaxvec.encode(vectors, tokens)

    peer = TfidfVectorizer(token_pattern=r"\S+", ngram_range=(1, ngrams))
    with tokens.open(encoding="utf-8") as lines:
        theirs, expected = timed(peer.fit_transform, lines)
    ours, (words, matrix) = timed(jaxvecs)
    assert abs(expected[:, [peer.vocabulary_[word] for word in words]] - matrix).max() < 1e-6
    row(f"TF-IDF, n-grams up to {ngrams}", theirs, ours)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_tokens(tokens := Path(folder, "tokens.txt"))
        print("| Job | Peer | jaxvec | Speed-up |\n|---|--:|--:|--:|")
        phrases(tokens)
        for ngrams in 1, 2:
            tfidf(tokens, ngrams)


if __name__ == "__main__":
    run(main)
