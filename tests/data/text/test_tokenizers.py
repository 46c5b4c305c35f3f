import pytest

from jaxvec.data.text.tokenizers import TOKENIZERS, whitespace, words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("You say Goodbye, and I say (hello).", "you say goodbye and i say hello"),
        ("new_york don't sku-12a <unk> </s>", "new_york don't sku-12a <unk> </s>"),
        ("Don\u2019t 'quote' _italic_ a--b x\u2014y", "don't quote italic a b x y"),
        ("cafe\u0301 CAFÉ \ufb01ne \uff21\uff22 hy\u00adphen", "café café fine ab hyphen"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
        ("Straße ΟΔΟΣ", "straße οδος"),
        ("a\u00a0b \u2764\ufe0f", "a b"),
        ("我们在北京大学学习Python。", "我们 在 北京大学 学习 python"),
    ],
)
def test_words(text, expected):
    assert words(text) == expected.split(" ")


def test_whitespace_splits_on_ascii_space_alone():
    assert whitespace(" A,b\tc\u00a0d\n") == ["A,b", "c\u00a0d"]


def test_folding_gives_both_scripts_the_same_tokens():
    split = TOKENIZERS["simplified"].split
    assert split("美國總統 ABC") == split("美国总统 abc") == ["美国", "总统", "abc"]
