"""Every reader that we wrote reads a damaged file or says why not. FUZZ=N tries N of each."""

import io
import os
import random
import tracemalloc

import numpy as np
import pytest

import jaxvec
from jaxvec._io.delimited import lists_of
from jaxvec.cli import parsing
from jaxvec.config.run import CorpusOptions
from jaxvec.data.text import corpus, pairs
from jaxvec.downstream.probes import data
from jaxvec.downstream.probes.options import ProbeOptions
from jaxvec.evaluation import datasets
from jaxvec.runs.config import Config
from jaxvec.vectors import stanford

PIECES = [
    *(bytes([each]) for each in b'\0\t\n\r "#,-.0;:_|\xff'),
    *(
        each.encode()
        for each in ["\ufeff", "²", "٣", "\u2028", "\x85", "\n\n", "nan", "1e999", "-1"]
    ),
    *(b"9" * count for count in (9, 19, 5000)),
]
TREE = b"# sent_id = 1\n1-2\tdu\t_\t_\t_\t_\t_\t_\t_\t_\n1\tde\t_\tADP\t_\t_\t2\tcase\t_\t_\n2\tle\t_\tDET\t_\t_\t0\troot\t_\t_\n\n"  # noqa: E501


def npz():
    np.savez(stream := io.BytesIO(), words=["a", "b"], vectors=np.eye(2))
    return stream.getvalue()


def probe(task):
    return lambda path: data.read(ProbeOptions.of({"task": task, "train": path}))


def flags(path):
    return Config.of(parsing.parse([f"--flagfile={path}"], "", Config.groups().values(), 0, 0)[1])


ONCE = CorpusOptions(min_count=1)
READERS = {
    "text vectors": (b"2 3\nab 1 2.5 -3e-2\ncd 4 5 6\n", jaxvec.load),
    "binary vectors": (b"2 2\nab %s\ncd %s\n" % ((np.float32([1, 2]).tobytes(),) * 2), jaxvec.load),
    "npz": (npz(), jaxvec.load),
    "similarity": (
        b'a,b,score\ncup,"mug",8.5\ncat,dog,7\n',
        lambda p: datasets.read_pairs(p, "utf-8"),
    ),
    "analogies": (b": one\na b c d\ne f g h\n", lambda p: datasets.read_analogies(p, "utf-8")),
    "word lists": (b"car auto\nbig,large\n", lambda path: lists_of(path, "utf-8")),
    "vocab.txt": (b"the 12\ncat 3\n", stanford.read_vocabulary),
    "corpus": ("The cat's 3.14 美国\nsat </s>\n".encode(), lambda path: corpus.encode(path, ONCE)),
    "pairs": (b"cat\tsat/nsubj\ndog\tran\n", lambda path: pairs.encode(path, ONCE, False, None)),
    "trees": (TREE, lambda path: pairs.encode(path, ONCE, True, None)),
    "conllu": (TREE * 3, probe("parse")),
    "conll": (b"-DOCSTART- O\n\nAnn B-PER\nran O\n\nBo I-LOC\n\nx O\n", probe("ner")),
    "labelled": (b'label,text\npos,"so, good"\nneg,bad\npos,fine\nneg,no\n', probe("classify")),
    "flags": (b"# A run\n--dim=50\n--nohalo\n--sample=1e-3\n--encoding=utf-8\n", flags),
}


def damaged(content, rng):
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(content) + 1)
        end = start + rng.choice([0, 0, 1, 1, 4, len(content)])
        other = content[rng.randrange(len(content) + 1) :][:12]
        content = (
            content[:start] + rng.choice([*PIECES, b"", other, rng.randbytes(1)]) + content[end:]
        )
    return content


@pytest.mark.parametrize("name", READERS)
def test_no_traceback_and_no_huge_allocation(name, tmp_path):
    (content, read), path, rng, refused = READERS[name], tmp_path / "file", random.Random(0), 0
    path.write_bytes(content)
    read(path)
    tracemalloc.start()
    try:
        for _ in range(trials := int(os.environ.get("FUZZ", 60))):
            path.write_bytes(damaged(content, rng))
            try:
                read(path)
            except jaxvec.JaxvecError:
                refused += 1
            assert tracemalloc.get_traced_memory()[1] < 1e8, path.read_bytes()
    finally:
        tracemalloc.stop()
    assert 0 < refused <= trials
