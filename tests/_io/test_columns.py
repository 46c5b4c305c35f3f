"""Every table is read in one way: a flag decides, or the header, or else the only reading."""

import json

import numpy as np
import pytest

import jaxvec
from jaxvec import JaxvecError
from jaxvec.cli.main import run

ANGLES = np.array([0, 0.2, 0.7, 1.5, 2.8])
MATRIX = np.float32(np.stack([np.cos(ANGLES), np.sin(ANGLES)], 1))
WORDS = ["cat", "dog", "cow", "car", "ink"]
VECTORS = jaxvec.Vectors(WORDS, MATRIX)
# Two places in WORDS, a score that ranks as the cosines do, and a count that does not.
PAIRS = [(0, 1, 9.5, 3), (0, 2, 6.5, 9), (0, 3, 2.5, 4), (0, 4, 0.5, 8), (1, 2, 7.5, 5)]


def written(tmp_path, head, row, words=WORDS):
    lines = (
        row.format(n=n, a=words[a], b=words[b], s=s, r=r) for n, (a, b, s, r) in enumerate(PAIRS)
    )
    (tmp_path / "set").write_text(head + "\n".join(lines) + "\n")
    return tmp_path / "set"


def spearman(vectors, path, **options):
    score = jaxvec.evaluate(vectors, similarity=path, **options)[0]
    assert score.covered == score.total == len(PAIRS)
    return score.value


@pytest.mark.parametrize("words", [WORDS, [7, 3, 5, 1, 0]], ids=["words", "ids"])
@pytest.mark.parametrize(
    ("head", "row"),
    [
        ("", "{a} {b} {s}"),
        (",item1,item2,similarity\n", "{n},{a},{b},{s}"),
        ("Unnamed: 0,x,y,z\n", "{n},{a},{b},{s}"),
        (",0,1,2\n", "{n},{a},{b},{s}"),
        ('"w1" "w2" "sim"\n', '"{n}" "{a}" "{b}" {s}'),
        ("word1,word2,raters,score\n", "{a},{b},{r},{s}"),
        ("My pairs, 2 raters, 2026\n\nScore;SD;Word_1;Word_2\n", "{s};{r},5;{a};{b}"),
        ("word1,word2,raters,score,notes\n", "{a},{b},{r},{s},"),
        ("item_id,other_id,score\n", "{a},{b},{s}"),
        ("WORD1 WORD2 AVG_SCORE SCORES..\n", "{a} {b} {s} {r} {r} 4"),  # As in HyperLex.
        ("# word1 word2 votes mean\n", "{a} {b} {r} {s}"),
        ("Word 1,Word 2,Human (mean),1,2\n", "{a},{b},{s},{r},{r}"),
        ("| term a | term b | rating |\n|---|---|--:|\n", "| {a} | {b} | {s} |"),
    ],
)
def test_a_header_decides(tmp_path, words, head, row):
    path = written(tmp_path, head, row, words)
    assert spearman(jaxvec.Vectors(words, MATRIX), path) == pytest.approx(1)


@pytest.mark.parametrize(
    "row",
    [
        "{n}\t{a}\t{b}\t{s}",
        "{a}\t{b}\t{s}\thigh {r} sim\tset{r}x",
        "{n}\t{a}\tn\t{b}\tv\tthe {a} was here\ta {b} is not\t{s}",  # As in SCWS.
        "news\tMSRpar\t2012\t000{r}\t{s}\t{a}\t{b}",  # As in the STS benchmark.
        "{a}-n {b}-v {s}",  # As in MEN.
        "{a}_NOUN,{b}_ADJ,{s}",
    ],
)
def test_the_content_decides_where_one_reading_fits(tmp_path, row):
    assert spearman(VECTORS, written(tmp_path, "", row)) == pytest.approx(1)


def test_a_mean_stands_for_its_ratings(tmp_path):
    lines = (
        f"{WORDS[a]} {WORDS[b]} {s} {s + r} {s - 1} {s - r + 1}{f' {s}' * (r % 3)}\n"
        for a, b, s, r in PAIRS
    )
    (tmp_path / "set").write_text("".join(lines))
    assert spearman(VECTORS, tmp_path / "set") == pytest.approx(1)


def test_parts_of_speech_stay_where_the_vectors_have_them(tmp_path):
    tagged = jaxvec.Vectors([f"{word}-n" for word in WORDS] + ["cat"], np.vstack([MATRIX, [0, -1]]))
    assert spearman(tagged, written(tmp_path, "", "{a}-n {b}-n {s}")) == pytest.approx(1)


def test_subwords_do_not_spell_out_parts_of_speech(topics, tmp_path):
    vectors = jaxvec.train(topics, subwords=True, dim=8, epochs=1, sample=0, progress=False)
    words = ["t0w0", "t0w1", "t1w0", "t2w0", "t3w3"]
    plain = jaxvec.evaluate(vectors, similarity=written(tmp_path, "", "{a} {b} {s}", words))
    assert (
        jaxvec.evaluate(vectors, similarity=written(tmp_path, "", "{a}-n {b}-j {s}", words))
        == plain
    )


@pytest.mark.parametrize(
    ("head", "row", "message", "flag"),
    [
        ("", "{a},{b},{r},{s}", r"3 \(as in '3'\), 4 \(as in '9.5'\)", {"score_column": 4}),
        (
            "a,b,similarity,relatedness\n",
            "{a},{b},{s},{r}",
            "3 .*4 ",
            {"score_column": "Similarity"},
        ),
        (
            "",
            "x{r}y{n}z,{a},{b},{s}",
            "3 columns that could hold the pair",
            {"word_columns": "2,3"},
        ),
    ],
)
def test_otherwise_the_message_names_the_candidates_and_the_flag(
    tmp_path, head, row, message, flag
):
    with pytest.raises(JaxvecError, match=f"{message}.*--{next(iter(flag))}"):
        spearman(VECTORS, path := written(tmp_path, head, row))
    assert spearman(VECTORS, path, **flag) == pytest.approx(1)


def test_the_columns_taken_are_printed_beside_the_json(tmp_path, capsys):
    jaxvec.export(VECTORS, tmp_path / "v.txt")
    path = written(tmp_path, "word1,word2,raters,score\n", "{a},{b},{r},{s}")
    assert run(["evaluate", f"{tmp_path}/v.txt", f"--similarity={path}", "--json"]) == 0
    out, said = capsys.readouterr()
    assert "columns 1 ('word1'), 2 ('word2'); the score from column 4 ('score')" in said
    assert json.loads(out.splitlines()[0])["value"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("head", "row"),
    [
        (",a,b,c,d\n", "{},man,king,woman,queen"),
        ("note,d,c,b,a\n", "x{},queen,woman,king,man"),
        ("target,word1,word2,word3,kind\n", "queen,man,king,woman,family{}"),
    ],
)
def test_analogies_may_have_other_columns(tmp_path, head, row):
    matrix = np.float32([[1, 0, 0], [1, 0, 1], [0, 1, 0], [0, 1, 1], [1, 1, 1]])
    vectors = jaxvec.Vectors(["man", "king", "woman", "queen", "fish"], matrix)
    (tmp_path / "set").write_text(head + "\n".join(map(row.format, range(3))))
    (score,) = jaxvec.evaluate(vectors, analogy=tmp_path / "set")
    assert (score.value, score.covered, score.total) == (1, 3, 3)


SENTENCES = [
    [("I", "O"), ("met", "O"), ("Ann", "B-PER"), ("Lee", "I-PER"), (",", "O"), ("today", "O")],
    [("New", "B-LOC"), ("York", "I-LOC"), ("City", "I-LOC"), ("is", "O"), ("big", "O")],
] * 3
BMES = {"Ann": "B-PER", "Lee": "E-PER", "New": "B-LOC", "York": "M-LOC", "City": "E-LOC"}


def entities(tmp_path, head, row, between="\n", **options):
    """What a probe makes of a file that it is both trained and tested on, and so knows."""
    text = head
    for number, sentence in enumerate(SENTENCES, 1):
        for place, (word, tag) in enumerate(sentence, 1):
            inner = "B-LOC" if word == "York" else "O"
            fields = {"s": number, "n": place, "w": word, "t": tag, "inner": inner}
            text += row.format(**fields, lemma=word.lower(), bmes=BMES.get(word, "O")) + "\n"
        text += between
    for name in "train", "dev", "test":
        (tmp_path / name).write_text(text)
    sets = {name: tmp_path / name for name in ("train", "dev", "test")}
    quick = {"seeds": 1, "baseline": False, "hidden": 0, "epochs": 40, "learning_rate": 0.1}
    probe = jaxvec.probe("ner", VECTORS, **sets, **quick, **options)
    return [list(zip(each.words, each.labels, strict=True)) for each in probe.predictions]


@pytest.mark.parametrize(
    ("head", "row", "between"),
    [
        ("", "{s} {n} {w} {t}", ""),
        ("", "doc1\t{s}-{n}\t{w}\t{t}", "\n"),
        ("", "{t}\t{w}", "\n"),
        ("", '"{w}" "{t}"', "\n"),
        ("Entities in the news\nSecond edition\n\n", "{w} {t}", "\n"),
        ("", "{w}\t{t}\tNN\t0.9", "\n"),
        ("", "{w} {lemma} NN I-NP {t}", "\n"),
        ("", "{w} {bmes}", "\n"),
        ("# id abc-0 domain=en\n", "{w} _ _ {t}", "\n# id abc-1 domain=en\n"),  # As in MultiCoNER.
        ("", "{w} {t} {s}", ""),
        ("word tag sentiment\n", "{w} {t} {lemma}", "\n"),
        ("sentence_id,ner_tag,nested,token\n", '{s},{t},{inner},"{w}"', ""),
    ],
)
def test_entities_in_any_columns(tmp_path, head, row, between):
    assert entities(tmp_path, head, row, between) == SENTENCES


def test_two_columns_of_entities_need_the_flag(tmp_path, capsys):
    with pytest.raises(
        JaxvecError, match=r"2 columns that could hold the tags: 3 .*4 .*--label_column"
    ):
        entities(tmp_path, "", "{n}\t{w}\t{t}\t{inner}")
    assert entities(tmp_path, "", "{n}\t{w}\t{t}\t{inner}", label_column=3) == SENTENCES
    assert "the words from column 2 (as in 'I'); the tags from column 3" in capsys.readouterr().err


def classes(tmp_path, head, row, **options):
    examples = [("pet", "a cat"), ("pet", "my dog"), ("thing", "the car"), ("thing", "red ink")] * 9
    lines = (
        row.format(n=n, label=label, text=f"{text} {n}") for n, (label, text) in enumerate(examples)
    )
    (tmp_path / "set").write_text(head + "\n".join(lines))
    quick = {"seeds": 1, "baseline": False, "epochs": 60, "hidden": 16}
    probe = jaxvec.probe("classify", VECTORS, tmp_path / "set", **quick, **options)
    assert all(each.words.count(" ") == 2 for each in probe.predictions)
    return [each.labels[0] for each in probe.apply(["cat", "ink"])]


@pytest.mark.parametrize(
    ("head", "row"),
    [
        ("", "__label__{label} {text}"),
        ("", "__label__{label} , {text}"),
        ("", "{text}\t__label__{label}"),
        (",title,text,label\n", "{n},a rather long title of number {n},{text},{label}"),
        ("sms,label,label_text\n", "{text},{label},{label}"),
        ("text,category_id,source\n", "{text},{label},web"),
        ("", "{n},user{n}@example,{label},{text}"),
    ],
)
def test_labelled_texts_in_any_columns(tmp_path, head, row):
    assert classes(tmp_path, head, row) == ["pet", "thing"]


def test_a_column_of_a_few_notes_is_a_column(tmp_path):
    rows = "pet,a cat 1,\nthing,red ink 2,\n" * 20 + "pet,a cat 3,checked\n"
    (tmp_path / "set").write_text("label,text,notes\n" + rows)
    assert jaxvec.probe("classify", VECTORS, tmp_path / "set", seeds=1).scores[0].value == 1


def test_two_texts_or_two_labels_are_not_guessed_between(tmp_path):
    with pytest.raises(JaxvecError, match="could hold the text: 2 .*3 .*--text_column"):
        classes(tmp_path, "", row := "{label},{text},a rather long remark on number {n}")
    assert classes(tmp_path, "", row, text_column=2) == ["pet", "thing"]
    with pytest.raises(JaxvecError, match="line 1: expected one __label__, and found 2"):
        classes(tmp_path, "", "__label__{label} __label__x {text}")


@pytest.mark.parametrize(
    ("head", "row"), [(",word,context\n", "{n},{a},{b}"), ("context\tword\n", "{b}\t{a}")]
)
def test_pairs_follow_their_header(tmp_path, head, row):
    options = {"context": "pairs", "model": "ppmi", "min_count": 1}
    assert jaxvec.train(written(tmp_path, head, row), **options).words == ["cat", "dog"]
    with pytest.raises(JaxvecError, match="has 3 columns"):
        jaxvec.train(written(tmp_path, "word,context,count\n", "{a},{b},{r}"), **options)


@pytest.mark.parametrize("odd", ["", "\f", "\v", "a\f", "\t", "a\tb"])
@pytest.mark.parametrize("place", [0, 2])
@pytest.mark.parametrize("options", [{}, {"write_header": False}, {"binary": True}], ids=str)
def test_blank_words_are_read_as_gensim_writes_them(tmp_path, odd, place, options):
    if "\t" in odd[1:] and not place and "write_header" in options:
        pytest.skip("With no header, the first row gives the dimension.")
    words = ["a", "b", "c", "d"]
    words.insert(place, odd)
    jaxvec.Vectors(words, MATRIX).to_gensim().save_word2vec_format(tmp_path / "v", **options)
    vectors = jaxvec.load(tmp_path / "v")
    assert vectors.words == words
    np.testing.assert_allclose(vectors.matrix, MATRIX, atol=1e-7)
