"""Show a word's synonyms and hypernyms in WordNet, or the similarity of two words."""

import jaxvec
from jaxvec.cli.parsing import parse
from jaxvec.downstream.thesaurus.options import WordNetOptions

USAGE = "jaxvec thesaurus WORD [WORD]"


def main(arguments: list[str]) -> None:
    from jaxvec.downstream.thesaurus.wordnet import MEASURES

    words, given = parse(arguments, USAGE, [WordNetOptions], 1, 2)
    wordnet = jaxvec.WordNet(given.get("wordnet"))
    for word in words:
        print(f"{word}\n  synonyms: {', '.join(wordnet.synonyms(word))}")
        print(f"  hypernyms: {', '.join(wordnet.hypernyms(word))}")
    for measure in MEASURES if len(words) == 2 else ():
        print(f"{measure} similarity: {wordnet.similarity(words[0], words[1], measure):.3f}")
