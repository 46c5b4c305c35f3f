import csv
import json
import shutil
import subprocess

import numpy as np
import pytest
from scipy import stats

import jaxvec
from jaxvec.cli.main import run
from jaxvec.sweeps.reports import _half
from jaxvec.sweeps.store import Store

ODD = "=[a_b & 100% $x$ {|} <i> 美]"


@pytest.fixture(scope="module")
def folder(topics, sets, tmp_path_factory):
    """Subsampling makes the SVD depend on its seed."""
    folder = tmp_path_factory.mktemp("sweep")
    vary = {"unknown": [ODD], "window": [1, 3], "dim": [1, 2, 8]}
    options = {"model": "svd", "sample": 0.002, "cache_dir": folder / "cache", "progress": False}
    jaxvec.sweep(topics, folder, vary, seeds=3, workers=1, similarity=sets["similarity"], **options)
    return folder


def test_intervals_and_tests_equal_scipys(folder, sets):
    records = jaxvec.report(folder, baseline=["window=3", "dim=8"]).records()
    runs = [[jaxvec.load(folder / "trials" / name) for name in r["trials"]] for r in records]
    scores = [[jaxvec.evaluate(each, **sets)[0].value for each in row] for row in runs]
    for record, own in zip(records, scores, strict=True):
        if np.ptp(own):
            interval = stats.t.interval(0.95, 2, np.mean(own), stats.sem(own))
            assert (record["low"], record["high"]) == pytest.approx(interval)
    raw = [stats.ttest_ind(own, scores[-1], equal_var=False).pvalue for own in scores[:-1]]
    tested = [record["p_value"] for record in records[:-1]]
    assert min(tested) == pytest.approx(5 * min(raw)) and np.greater_equal(tested, raw).all()
    assert records[-1]["reference"] and {record["test"] for record in records[:-1]} == {"welch"}


def test_a_test_over_items_says_so(folder):
    report = jaxvec.report(folder, test="items")
    assert "over items" in report.text() and "Welch" not in report.text()
    assert report.records()[0]["significant"] and not report.records()[2]["significant"]


def test_tuning_chooses_on_one_half_and_reports_the_other(folder):
    store, halves = Store(folder), {}
    for entry in store.entries():
        (outcome,) = store.outcomes(entry).values()
        both = [stats.spearmanr(*_half(outcome, which)[1:3])[0] for which in (0, 1)]
        halves.setdefault(entry.settings["dim"], {}).setdefault(
            entry.settings["window"], []
        ).append(both)
    for record in jaxvec.report(folder, tune="window").records()[1:]:
        means = {window: np.mean(each, 0) for window, each in halves[record["dim"]].items()}
        best = max(means, key=lambda window: means[window][0])
        assert (record["window"], record["total"]) == (best, 30)
        assert record["value"] == pytest.approx(means[best][1])


def test_a_models_own_defaults_are_listed(topics, tmp_path):
    vary = {"model": ["ppmi", "svd"], "max_vocab": [30, 60]}
    assert "words" in jaxvec.sweep(topics, tmp_path, vary, dim=4, workers=1).differences


def test_words_stay_text_in_every_format(folder, tmp_path, capsys):
    for suffix in "csv", "md", "tex":
        assert run(["report", str(folder), f"--output={tmp_path}/t.{suffix}"]) == 0
    assert next(csv.DictReader((tmp_path / "t.csv").open(encoding="utf-8")))["unknown"] == f"'{ODD}"
    assert r"=\[a_b \& 100% \$x\$ {\|} \<i\> 美\]" in (tmp_path / "t.md").read_text("utf-8")
    assert r"a\_b \& 100\% \$x\$" in (tmp_path / "t.tex").read_text("ascii")
    assert run(["report", str(folder), "--json", f"--plot={tmp_path}/p.svg", "--x=seconds"]) == 0
    assert json.loads(capsys.readouterr().out.splitlines()[0])["unknown"] == ODD
    assert "window=3" in (tmp_path / "p.svg").read_text("utf-8")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(folder, tmp_path):
    opening = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    table = jaxvec.report(folder).text("latex")
    (tmp_path / "paper.tex").write_text(f"{opening}\n{table}\n\\end{{document}}")
    subprocess.run(["pdflatex", "-interaction=batchmode", "paper"], cwd=tmp_path, check=True)
    assert (tmp_path / "paper.pdf").stat().st_size
