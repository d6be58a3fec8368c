"""The plain way to do the job, with trafilatura, janome and scikit-learn: baseline.py EVENTS"""

import json
import sys
from itertools import groupby

import trafilatura
from janome.tokenizer import Tokenizer
from sklearn.cluster import AgglomerativeClustering
from sklearn.feature_extraction.text import TfidfVectorizer

janome = Tokenizer()


def nouns(event):
    tokens = janome.tokenize(trafilatura.extract(event["html"]) or "")
    return [token.surface for token in tokens if token.part_of_speech.startswith("名詞")]


with open(sys.argv[1], "rb") as lines:  # noqa: PTH123
    for user_id, day in groupby(map(json.loads, lines), lambda event: event["user_id"]):
        weights = TfidfVectorizer(analyzer=nouns).fit_transform(day).toarray()
        model = AgglomerativeClustering(
            None, metric="cosine", linkage="average", distance_threshold=0.9
        )
        print(user_id, model.fit_predict(weights).tolist())
