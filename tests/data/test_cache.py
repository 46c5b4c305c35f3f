import errno

import pytest

import jaxvec
from jaxvec.data import counting
from jaxvec.errors import JaxvecError


def entries(cache):
    return [path for path in (cache / "counts-1").iterdir() if path.is_dir()]


def test_only_the_same_corpus_and_settings_are_reused(topics, capsys):
    def reused(lines, **options):
        jaxvec.cooccurrence(lines, **options)
        return "Reused" in capsys.readouterr().err

    assert not reused(topics) and reused(topics) and reused(topics, seed=3, memory_gb=1)
    changes = {
        "window": 3,
        "context": "left",
        "window_weights": "flat",
        "max_count": 9,
        "max_vocab": 9,
        "sample": 0.01,
    }
    assert not any(reused(topics, **{name: value}) for name, value in changes.items())
    assert not reused(topics, sample=0.01, seed=1) and not reused(topics[1:])
    jaxvec.train(topics, model="ppmi", window=3, window_weights="harmonic")
    assert "Reused" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["starts.i64", "columns.i32", "values.f64"])
@pytest.mark.parametrize("size", [0, 80])
def test_a_cut_off_entry_is_counted_again(topics, cache, name, size):
    expected = jaxvec.cooccurrence(topics).matrix.toarray()
    path = entries(cache)[0] / name
    path.write_bytes(path.read_bytes()[:size])
    assert (jaxvec.cooccurrence(topics).matrix.toarray() == expected).all()


def test_a_full_disk_leaves_nothing(topics, cache, monkeypatch):
    def failing(*arguments, runs=counting.runs):
        yield from runs(*arguments)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(counting, "runs", failing)
    with pytest.raises(JaxvecError, match="No space left.*--cache_dir"):
        jaxvec.cooccurrence(topics)
    assert not entries(cache)


def test_old_entries_and_leftovers_make_room_but_nothing_else(topics, cache):
    first = jaxvec.cooccurrence(topics)
    total = first.matrix.sum()
    for name in "0" * 64 + ".partial", "notes":
        (cache / "counts-1" / name).mkdir()
    second = jaxvec.cooccurrence(topics, window=2)
    assert {path.name for path in entries(cache)} == {first.digest, second.digest, "notes"}
    third = jaxvec.cooccurrence(topics, window=3, cache_gb=0)
    assert {path.name for path in entries(cache)} == {third.digest, "notes"}
    assert first.matrix.sum() == total
