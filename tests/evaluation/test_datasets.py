import pytest

from jaxvec import JaxvecError
from jaxvec.evaluation.datasets import read_analogies, read_pairs


def read(reader, tmp_path, text):
    (tmp_path / "set").write_bytes(text.encode())
    return reader(tmp_path / "set", "utf-8")


@pytest.mark.parametrize(
    "text",
    [
        "cup\tmug\t8.5\nsun\tink\t1\ncat\tdog\t7\n",
        "# Scores 1 2\n\ncup  mug 8.5\r\nsun ink 1\r\n\r\ncat dog 7",
        '\ufeffTitle,,\nWord 1,Word 2,Human (mean)\n"cup","mug","8.5"\n,,\nsun, ink, 1\ncat,dog,7',
        "sep=;\nw1;w2;score\ncup;mug;8,5\nsun;ink;1\ncat;dog;7\n",
        "w1\tw2\tPOS\tSimLex999\tconc\ncup\tmug\tN\t8.5\t3\nsun\tink\tN\t1\t4\ncat\tdog\tN\t7\t4",
        "q0,cup,mug,8.5\nq1,sun,ink,1\nq2,cat,dog,7\n",
        "score\ta\tb\n8.5\tcup\tmug\n1\tsun\tink\n7\tcat\tdog\n",
        "n cup mug 8.5\nn sun ink 1\nv cat dog 7\n",
        "Word 1, Word 2, Mean\ncup, mug, \uff18\uff0e\uff15\nsun, ink, 1\ncat, dog, 7\n",
        ",a,b,score\n0,cup,mug,8.5\n1,sun,ink,1\n2,cat,dog,7\n",
    ],
)
def test_pairs(tmp_path, text):
    expected = [("cup", "mug", 8.5), ("sun", "ink", 1), ("cat", "dog", 7)]
    assert read(read_pairs, tmp_path, text) == expected


@pytest.mark.parametrize(
    "text",
    [
        ": one\na b c d\n: two\ne f g h\n",
        "Title\nWord 1,Word 2,Word 3,Target\n: one,,,\na,b,c,d\r\n,,,\n:two\ne,f,g,h",
    ],
)
def test_analogies(tmp_path, text):
    assert read(read_analogies, tmp_path, text) == [(tuple("abcd"), "one"), (tuple("efgh"), "two")]


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_pairs, "", "no rows"),
        (read_pairs, "#\n", "no rows"),
        (read_pairs, "a b c d\n", "no rows"),
        (read_pairs, "a b 1\nc d 2\ne f\ng h 3\n", "line 3"),
        (read_pairs, "x,y,score\na,b,n/a\nc,d,2\ne,f,1\ng,h,3\n", "line 2"),
        (read_analogies, "a b 1\n", "no rows"),
        (read_analogies, ": s\na b c\na b c d\n", "line 2"),
    ],
)
def test_bad_files(tmp_path, reader, text, message):
    with pytest.raises(JaxvecError, match=message):
        read(reader, tmp_path, text)
