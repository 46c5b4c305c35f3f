import pytest

from jaxvec import JaxvecError
from jaxvec.downstream.probes import data
from jaxvec.downstream.probes.options import ProbeOptions

EXAMPLES = [('a "fine", long film', "pos"), ("dull; very dull", "neg"), ("# 1 of all", "pos")] * 2


def read(task="classify", **options):
    return data.read(ProbeOptions.of({"task": task, **options}))


def examples(source, **options):
    return sorted((s.words, *s.labels) for part in read(train=source, **options)[1:] for s in part)


def quoted(text):
    return '"' + text.replace('"', '""') + '"'


@pytest.mark.parametrize(
    ("head", "row"),
    [
        ("", lambda n, text, label: f"{label}\t{text}"),
        (
            "sentence\tlabel\n",
            lambda n, text, label: f"{text}\t{label.upper() if n > 2 else label}",
        ),
        ("Reviews\n\nid,Mood,Words\n", lambda n, text, label: f"{n},{label},{quoted(text)}\n,,"),
        ("\ufeffsep=;\r\ntext;y;z\r\n", lambda n, text, label: f"{quoted(text)};{label};{n % 2}\r"),
    ],
)
def test_tables_as_they_are_saved(tmp_path, head, row):
    lines = (row(n, *each) for n, each in enumerate(EXAMPLES))
    (tmp_path / "set").write_bytes((head + "\n".join(lines)).encode())
    assert examples(tmp_path / "set") == sorted(EXAMPLES)


@pytest.mark.parametrize(
    "name", ["reviews.{label}", "{label}.txt", "train_{label}_{n}.txt", "{label}/{n}.txt"]
)
def test_a_file_or_a_folder_for_each_class(tmp_path, name):
    for n, (text, label) in enumerate(EXAMPLES):
        (path := tmp_path / name.format(n=n, label=label)).parent.mkdir(exist_ok=True)
        with path.open("a") as stream:
            stream.write(f"{text}\n\n")
    assert examples(tmp_path) == examples(tmp_path / "*") == sorted(EXAMPLES)


def test_an_ambiguous_or_broken_table_says_so(tmp_path):
    (path := tmp_path / "set").write_text("a,b,words\n" + "x,u,one two\ny,v,two three\n" * 3)
    with pytest.raises(JaxvecError, match="--label_column"):
        examples(path)
    assert {label for _, label in examples(path, label_column="B")} == {"u", "v"}
    path.write_text("pos,good\nneg,bad\npos,good, very\nneg,poor\n")
    with pytest.raises(JaxvecError, match="set, line 3"):
        examples(path)


def test_splits_agree_on_their_labels_or_are_refused(tmp_path):
    for name in "train/rec.cars/1", "train/rec.cars/2", "train/sci.med/1", "train/README":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("some words")
    (test := tmp_path / "test.tsv").write_text(
        "Review Text\tStars\nthe engine would not start\tREC_CARS\nc d\trec_cars\n"
    )
    sets = read(train=tmp_path / "train", test=test)
    assert sorted(s.labels[0] for s in sets.train + sets.dev) == ["rec_cars", "rec_cars", "sci_med"]
    assert [s.labels for s in sets.test] == [["rec_cars"]] * 2
    test.write_text("a b\t0\nc d\t0\n")
    with pytest.raises(JaxvecError, match="not in --train"):
        read(train=tmp_path / "train", test=test)


def test_documents_are_held_out_whole(tmp_path):
    documents = ("-DOCSTART- O\n\n" + f"d{n} B-PER\nran O\n\n" * 4 for n in range(20))
    (tmp_path / "set").write_text("".join(documents))
    parts = [{s.words[0] for s in part} for part in read("ner", train=tmp_path / "set")[1:]]
    assert list(map(len, parts)) == [14, 2, 4] and len(set.union(*parts)) == 20


def test_the_test_file_never_chooses(task_files):
    with pytest.raises(JaxvecError, match="both --dev and --test"):
        read("ner", dev=task_files["ner"]["test"], **task_files["ner"])
    with pytest.raises(JaxvecError, match="is in --train"):
        read(
            "ner",
            train=task_files["ner"]["test"].with_name("*.conll"),
            test=task_files["ner"]["test"],
        )
    sets = read("ner", **task_files["ner"])
    assert (len(sets.train), len(sets.dev), len(sets.test)) == (270, 30, 60)
