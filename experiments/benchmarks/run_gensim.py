"""Runs a model of gensim's as a whole process, once for each output and its keywords.

python experiments/run_gensim.py TOKENS.txt VECTORS.bin '{"sg": 1, "workers": 2}' ...
"""

import json
import sys

from gensim import models

tokens, *jobs = sys.argv[1:]
for output, job in zip(jobs[::2], jobs[1::2], strict=True):
    keywords = json.loads(job)
    model = getattr(models, keywords.pop("model", "Word2Vec"))(corpus_file=tokens, **keywords)
    model.wv.save_word2vec_format(output, binary=True)
