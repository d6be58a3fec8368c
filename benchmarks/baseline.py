"""The plain way to do the job, with trafilatura, janome and scikit-learn.

baseline.py EVENTS ja|en
"""

import json
import sys
from itertools import groupby

import trafilatura
from sklearn.cluster import AgglomerativeClustering
from sklearn.feature_extraction.text import TfidfVectorizer

if sys.argv[2] == "ja":
    from janome.tokenizer import Tokenizer

    janome = Tokenizer()

    def words(text):
        return [t.surface for t in janome.tokenize(text) if t.part_of_speech.startswith("名詞")]
else:
    words = TfidfVectorizer(stop_words="english").build_analyzer()


def terms(event):
    return words(trafilatura.extract(event["html"]) or "") or ["-"]


with open(sys.argv[1], "rb") as lines:  # noqa: PTH123
    for user_id, day in groupby(map(json.loads, lines), lambda event: event["user_id"]):
        weights = TfidfVectorizer(analyzer=terms).fit_transform(day).toarray()
        model = AgglomerativeClustering(
            None, metric="cosine", linkage="average", distance_threshold=0.9
        )
        print(user_id, model.fit_predict(weights).tolist())
