"""Runs gensim's Word2Vec as a whole process, once for each output and its keywords.

python experiments/run_gensim.py TOKENS.txt VECTORS.bin '{"sg": 1, "workers": 2}' ...
"""

import json
import sys

from gensim.models import Word2Vec

tokens, *jobs = sys.argv[1:]
for output, keywords in zip(jobs[::2], jobs[1::2], strict=True):
    model = Word2Vec(corpus_file=tokens, **json.loads(keywords))
    model.wv.save_word2vec_format(output, binary=True)
