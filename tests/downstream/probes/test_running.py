import json
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.sparse import csr_array

import jaxvec
from jaxvec import JaxvecError
from jaxvec.cli.main import run

QUICK = {"epochs": 20, "learning_rate": 0.02, "seeds": 1, "progress": False}
SMALL = {**QUICK, "hidden": 16}


def values(probe):
    return {score.metric: score.value for score in probe.scores}


def test_entities_from_the_command_to_new_text(language, task_files, tmp_path, capsys):
    given = task_files["ner"] | SMALL | {"seeds": 2, "save": tmp_path / "probe.npz"}
    line = ["probe", "ner", str(task_files["vectors"]), *(f"--{n}={v}" for n, v in given.items())]
    assert run([*line, "--json"]) == 0
    rows = {row["metric"]: row for row in map(json.loads, capsys.readouterr().out.splitlines())}
    assert rows["f1"]["value"] > 0.95 > 0.6 > rows["f1_random"]["value"]
    assert rows["f1_random"]["low"] < rows["f1_random"]["value"] < rows["f1_random"]["high"]
    assert rows["recall/LOC"]["value"] > 0.9 and rows["f1"]["covered"] == 240
    assert run(line) == 1 and "--overwrite" in capsys.readouterr().err

    words = [language[0][kind][1] for kind in ("LOC", "VERB", "DET", "NOUN")]
    (tmp_path / "in").write_text(" ".join(words) + "\n\n" + " ".join(words * 200))
    paths = given["save"], task_files["vectors"], tmp_path / "in", tmp_path / "out"
    assert run(["apply", *map(str, paths)]) == 0
    lines = (tmp_path / "out").read_text().splitlines()
    assert lines[:2] == [f"{words[0]}\tB-LOC", f"{words[1]}\tO"] and len(lines) == 806
    with pytest.raises(JaxvecError, match="other vectors"):
        jaxvec.load_probe(given["save"], jaxvec.Vectors(language[1].words, -language[1].matrix))
    with pytest.raises(JaxvecError, match="no probe"):
        jaxvec.load_probe(tmp_path / "out", language[1])


def test_tagging_then_parsing(language, task_files, tmp_path):
    conllu = pytest.importorskip("conllu")
    files, vectors = task_files["pos"], language[1]
    (test := tmp_path / "test.conllu").write_text(
        files["test"].read_text() + "1-2\tdu\t_\t_\t_\t_\t_\t_\t_\t_\n"
        "1\tde\t_\tNEW\t_\t_\t2\tnew\t_\t_\n2\tle\t_\tNEW\t_\t_\t0\troot\t_\t_\n"
        "2.1\tgone\t_\t_\t_\t_\t_\t_\t2:dep\t_\n"
    )
    options = {**SMALL, "baseline": False}
    tagger = jaxvec.probe("pos", vectors, files["train"], test, fine_tune=True, **options)
    assert values(tagger)["accuracy"] == pytest.approx(240 / 242, abs=0.02)
    parser = jaxvec.probe("parse", vectors, files["train"], test, **options)
    assert values(parser)["uas"] >= values(parser)["las"] > 0.95

    parser.write(parser.predictions, tmp_path / "out")
    gold, found = (conllu.parse(path.read_text()) for path in (test, tmp_path / "out"))
    pairs = [pair for both in zip(gold, found, strict=True) for pair in zip(*both, strict=True)]
    right = [a["head"] == b["head"] for a, b in pairs if isinstance(a["id"], int)]
    assert np.mean(right) == pytest.approx(values(parser)["uas"])
    assert [token["form"] for token in found[-1]] == ["du", "de", "le", "gone"]

    with pytest.raises(JaxvecError, match="needs parts of speech"):
        parser.apply(["some words"])
    text = ['Isn\'t <b> & "that" so?', "", vectors.words[::3]]
    short, empty, long = parser.apply(tagger.apply(text))
    assert short.words == ["Is", "n't", "<", "b", ">", "&", '"', "that", '"', "so", "?"]
    parser.write([short, empty, long], tmp_path / "new.conllu")
    for sentence in conllu.parse((tmp_path / "new.conllu").read_text()):
        assert sentence.to_tree().serialize().strip().count("\n") + 1 == len(sentence)
        assert [token["deprel"] for token in sentence].count("root") == 1
    assert run(["arcs", f"{tmp_path}/new.conllu", f"{tmp_path}/arcs.svg"]) == 0
    assert {*short.words, *short.relations} <= {
        *ElementTree.parse(tmp_path / "arcs.svg").getroot().itertext()
    }


@pytest.mark.parametrize("options", [{}, {"encoder": "sif", "fine_tune": True, "hidden": 8}])
def test_classes_follow_the_vectors(language, task_files, tmp_path, options):
    probe = jaxvec.probe("classify", language[1], **task_files["classify"], **QUICK, **options)
    assert values(probe)["accuracy"] > 0.9 > 0.7 > values(probe)["accuracy_random"]
    probe.save(tmp_path / "probe")
    again = jaxvec.load_probe(tmp_path / "probe", language[1])
    found = again.apply([each.words for each in probe.predictions])
    assert [each.labels for each in found] == [each.labels for each in probe.predictions]
    assert again.scores == probe.scores


def test_sparse_encoders_and_sparse_vectors(language, task_files, tmp_path):
    files, options = task_files["classify"], {**QUICK, "baseline": False}
    (tmp_path / "again.csv").write_text(files["train"].read_text())
    bags = jaxvec.probe(
        "classify", language[1], files["train"], tmp_path / "again.csv", encoder="tfidf", **options
    )
    assert values(bags)["accuracy"] > 0.9  # It knows only the words that it saw.
    sparse = jaxvec.Vectors(language[1].words, csr_array(language[1].matrix))
    assert values(jaxvec.probe("classify", sparse, **files, **options))["accuracy"] > 0.9


def test_probes_are_metrics_of_a_sweep(language, task_files, tmp_path, capsys):
    files = task_files["classify"]
    lines = (np.random.default_rng(0).choice(words, (200, 10)) for words in language[0].values())
    np.savetxt(tmp_path / "text", np.concatenate(list(lines)), "%s")
    probe = "--probe=classify --train={train} --test={test} --epochs=20".format(**files)
    line = [f"--corpus={tmp_path}/text", f"--workdir={tmp_path}/sweep", "--model=svd", probe]
    line += [
        "--vary=max_vocab=20,500",
        "--dim=8",
        "--seeds=2",
        "--min_count=1",
        "--workers=1",
        "--json",
    ]
    pairs = zip(
        language[0]["PER"], [*language[0]["PER"][9:0:-1], *language[0]["LOC"]], strict=False
    )
    (tmp_path / "pairs").write_text("".join(f"{a} {b} {-n}\n" for n, (a, b) in enumerate(pairs)))
    assert run(["sweep", *line, f"--similarity={tmp_path}/pairs"]) == 0
    poor, alike, good, _ = map(json.loads, capsys.readouterr().out.splitlines())
    assert (alike["metric"], alike["seeds"]) == ("spearman", 1)  # An SVD's seeds are copies.
    assert (good["metric"], good["seeds"], good["total"]) == ("accuracy", 2, 60)
    assert good["value"] > 0.9 > poor["value"]
    poor, *_ = jaxvec.report(tmp_path / "sweep", test="items").records()
    assert poor["test"] == "paired_bootstrap" and poor["significant"]


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("chunk", {}, "must be one of"),
        ("ner", {"encoder": "sif"}, "does not apply"),
        ("classify", {"window": 2}, "does not apply"),
        ("classify", {"encoder": "bow", "fine_tune": True}, "cannot use"),
        ("parse", {}, "line 1|no sentence"),
    ],
)
def test_mistakes(language, task_files, task, options, message):
    with pytest.raises(JaxvecError, match=message):
        jaxvec.probe(task, language[1], **task_files["ner"], **options)
