"""Named entities: the spans that tags stand for."""

from collections.abc import Sequence

from jaxvec.data.text.treebank import Sentence

Span = tuple[int, int, str]  # Its first word, the one after its last, and its type.


def spans(tags: Sequence[str]) -> list[Span]:
    """As conlleval reads IO, IOB1, BIO and BIOES alike: a tag that continues nothing begins."""
    found: list[Span] = []
    before = "O"
    for place, tag in enumerate(tags):
        if tag[0] in "IEL" and before[0] in "BI" and before[2:].lower() == tag[2:].lower():
            found[-1] = found[-1][0], place + 1, found[-1][2]
        elif tag != "O":
            found.append((place, place + 1, tag[2:]))
        before = tag
    return found


def as_bio(tags: Sequence[str]) -> list[str]:
    result = ["O"] * len(tags)
    for start, end, kind in spans(tags):
        result[start:end] = [f"B-{kind}"] + [f"I-{kind}"] * (end - start - 1)
    return result


def as_bioes(tags: Sequence[str]) -> list[str]:
    result = as_bio(tags)
    for start, end, kind in spans(tags):
        result[end - 1] = f"{'E' if end - start > 1 else 'S'}-{kind}"
    return result


def written(sentence: Sentence) -> str:
    assert sentence.labels is not None
    return "".join(map("{}\t{}\n".format, sentence.words, sentence.labels)) + "\n"
