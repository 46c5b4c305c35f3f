"""Runs gensim's Word2Vec as a whole process, for `benchmark.py`.

python experiments/run_gensim.py TOKENS.txt VECTORS.bin '{"sg": 1, "workers": 2}'
"""

import json
import sys

from gensim.models import Word2Vec

tokens, output, keywords = sys.argv[1:]
Word2Vec(corpus_file=tokens, **json.loads(keywords)).wv.save_word2vec_format(output, binary=True)
