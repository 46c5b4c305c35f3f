import numpy as np
import pytest

from jaxvec import JaxvecError
from jaxvec.data.text.treebank import Sentence
from jaxvec.downstream.probes import conll, scoring
from jaxvec.evaluation.statistics import ratio

WORDS = ["Ann", "Lee", "met", "#", '"', "New", "York", "City", "Bo"]
BIO = ["B-PER", "I-PER", "O", "O", "O", "B-LOC", "I-LOC", "I-LOC", "B-PER"]
IO = [tag.replace("B-", "I-") for tag in BIO]


def read(text):
    return list(conll.read("file", text.split("\n")))


@pytest.mark.parametrize("prefixes", ["BI", "I", "BIES"])
def test_scores_equal_seqeval(prefixes):
    metrics = pytest.importorskip("seqeval.metrics")
    rng = np.random.default_rng(0)
    names = ["O"] * 3 + [f"{prefix}-{kind}" for prefix in prefixes for kind in ("A", "b-c")]
    gold = [rng.choice(names, rng.integers(1, 9)).tolist() for _ in range(300)]
    found = [[t if rng.random() < 0.7 else str(rng.choice(names)) for t in tags] for tags in gold]
    own = scoring.tallies("ner", *([Sentence(None, tags) for tags in x] for x in (gold, found)))
    report = metrics.classification_report(gold, found, output_dict=True)
    for kind, suffix in {"micro avg": "", "A": "/A", "b-c": "/b-c"}.items():
        for theirs, ours in {
            "precision": "precision",
            "recall": "recall",
            "f1-score": "f1",
        }.items():
            assert ratio(*own[ours + suffix]) == pytest.approx(report[kind][theirs])


@pytest.mark.parametrize(
    "tags",
    [
        BIO,
        IO,
        [tag.removeprefix("I-") for tag in IO],
        ["B-PER", "E-PER", "O", "O", "O", "B-LOC", "I-LOC", "E-LOC", "S-PER"],
        [tag.replace("-", "_") for tag in BIO],
        ["-".join(tag.split("-")[::-1]) for tag in BIO],
        ["b-PER", "L-PER", "o", "O", "O", "B-LOC", "I-LOC", "L-LOC", "U-PER"],
    ],
)
@pytest.mark.parametrize(
    "row", ["{1} {2}", "{1}\t{2}\t", "{1}  NN I-NP {2}", "{0}\t{1}\t{2}", "{1};{2}"]
)
def test_every_scheme_and_layout_reads_alike(tags, row):
    lines = "\n".join(map(row.format, range(1, 10), WORDS, tags))
    first, second = read(f"-DOCSTART- O\n\n{lines}\n\t\n\n-DOCSTART- -X- O O\n{lines}")
    assert first[:2] == second[:2] == (WORDS, BIO) and first.document != second.document


@pytest.mark.parametrize("numbers", ["0 1 0 1", "1 2 1 2", "7 7 8 8"])
def test_numbers_before_the_words_part_sentences(numbers):
    rows = map("{},{},{}".format, numbers.split(), "abcd", "BIOB")
    first, second = read("id,word,tag\n" + "\n".join(rows))
    assert (first[:2], second.words) == ((["a", "b"], ["B-ENTITY", "I-ENTITY"]), ["c", "d"])


@pytest.mark.parametrize("repeated", [False, True])
def test_named_sentences_are_no_words(repeated):
    names = [f"Sentence: {n}" * (first or repeated) for n in (1, 2) for first in (True, False)]
    rows = map("{},{},NN,{}".format, names, "abcd", ["B-geo", "I-geo", "I-geo", "O"])
    first, second = read("Sentence #,Word,POS,Tag\n" + "\n".join(rows))
    assert first[:2] == (["a", "b"], ["B-geo", "I-geo"])
    assert second[:2] == (["c", "d"], ["B-geo", "O"])


def test_quotes_between_tabs_are_words():
    (sentence,) = read('Ann\tB-PER\n""\tO\n"\tO\nran\tO\n"\tO')
    assert sentence.words == ["Ann", '""', '"', "ran", '"']


def test_untagged_reading_keeps_every_word():
    (sentence,) = conll.read("file", ["No X O", "# # O", "# a comment, not a word", "1 X O"], False)
    assert sentence.words == ["No", "#", "1"]


def test_iob1_parts_neighbours_and_titles_are_skipped():
    (sentence,) = read("My own data\nword tag\n# id = 1\nAnn I-PER\nBo B-PER\nran O")
    assert sentence.labels == ["B-PER", "B-PER", "O"]


@pytest.mark.parametrize("line", ["lonely", "Paris X-LOC", "Paris B-"])
def test_a_malformed_line_is_named(line):
    with pytest.raises(JaxvecError, match="file, line 4"):
        read(f"Ann B-PER\nran O\n\n{line}\nran O\nBo B-PER")
