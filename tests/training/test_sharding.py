"""The exact mode gives one device's result, but for rounding."""

import jax
import numpy as np
import pytest

import jaxvec
from jaxvec.training import devices, placement, rounds
from jaxvec.training.params import Structure
from jaxvec.training.rounds import Layout
from jaxvec.training.step import State, TableState

QUICK = {"dim": 10, "epochs": 1, "batch_size": 96, "progress": False, "parallel": "exact"}


@pytest.mark.parametrize(
    ("counts", "options"),
    [
        ((2, 4), {"sample": 0.01}),
        ((4,), {"model": "glove"}),
        ((3,), {"model": "cbow", "optimizer": "adagrad"}),
        ((4,), {"model": "cbow", "objective": "hierarchical"}),
        ((4,), {"objective": "hierarchical", "optimizer": "adam"}),
        ((3,), {"objective": "softmax"}),
        ((2,), {"shared_negatives": 0}),
    ],
    ids=str,
)
def test_the_device_count_changes_nothing(topics, counts, options):
    one = jaxvec.train(topics[:400], devices=1, **QUICK, **options).matrix
    for count in counts:
        several = jaxvec.train(topics[:400], devices=count, **QUICK, **options).matrix
        np.testing.assert_allclose(several, one, atol=2e-3 if "adam" in options.values() else 2e-5)


@pytest.mark.parametrize(
    "options", [{"optimizer": "adam", "objective": "hierarchical"}, {"model": "glove"}], ids=str
)
def test_nor_does_an_accelerators_straight_loop(topics, options, monkeypatch):
    expected = jaxvec.train(topics[:400], **QUICK, **options).matrix
    monkeypatch.setattr(Layout, "on_cpu", False)
    monkeypatch.setattr(rounds, "_STRAIGHT_STEPS", 3)
    monkeypatch.setattr("jaxvec.training.loop.round_on", rounds.round_on.__wrapped__)
    np.testing.assert_allclose(
        jaxvec.train(topics[:400], **QUICK, **options).matrix, expected, atol=2e-3
    )


def test_each_device_holds_its_part_of_a_table(monkeypatch):
    monkeypatch.setattr(placement, "_FETCHED", 100)
    layout = Layout(devices.cpu_mesh(4), split=True)
    table = TableState(
        np.random.default_rng(0).random((25, 11), np.float32), {"steps": np.float32(range(25))}
    )
    carry = placement.place(layout, State({"t": table}, {}, {}, {}))
    assert [shard.data.shape for shard in carry.state.tables["t"].values.addressable_shards] == [
        (25, 3)
    ] * 4
    jax.tree.map(
        np.testing.assert_array_equal,
        placement.fetch(
            layout, Structure.of({"t": jaxvec.Table(table.values)}), carry.state, False
        ).tables["t"],
        table,
    )
