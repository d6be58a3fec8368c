import random

from janome.tokenizer import Tokenizer
from wordfreq import top_n_list

from clustering.text.languages.janome_lookup import Lookup


def test_it_finds_the_words_that_janome_finds():
    rng, words = random.Random(0), [*top_n_list("ja", 20_000), "\u3000", "a", "𠮷"]
    matcher = Tokenizer().matcher
    lookup, found = Lookup(matcher), 0
    for _ in range(3000):
        text = "".join(rng.choices(words, k=rng.randint(1, 3))).encode()
        (matched, ids), expected = lookup.run(text), matcher.run(text)
        assert (matched, sorted(ids)) == (expected[0], sorted(expected[1]))
        found += len(ids)
    assert found > 3000
