"""Times `ashiato cluster` on made-up documents, and scores it against how they were made.

python -m benchmarks.document_collections copies 100000 1000000    leader, 20,000 originals
python -m benchmarks.document_collections distinct 100000 300000   leader, no two texts alike
python -m benchmarks.document_collections subjects 20000           two-phase and topic-nmf
python -m benchmarks.document_collections papers 20000             two-phase, on longer texts
python -m benchmarks.document_collections forms 20000              attributes

Memory is the peak of the whole process tree's resident sets, added up.
"""

import json
import random
import resource
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import accumulate, count, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from wordfreq import get_frequency_dict, top_n_list

from benchmarks.accuracy import b_cubed

ORIGINALS = 20_000
Labelled = Iterator[tuple[str, int]]


def distinct(chance: random.Random) -> Labelled:
    """Chinese texts of 20 to 45 words, drawn as often as the language uses them."""
    shares = {w: f for w, f in get_frequency_dict("zh", "small").items() if "一" <= w[0] <= "鿿"}
    words, weights = list(shares), list(accumulate(shares.values()))
    for label in count():
        yield "".join(chance.choices(words, cum_weights=weights, k=chance.randint(20, 45))), label


def copies(chance: random.Random) -> Labelled:
    """Each is a random original with one to four characters changed, dropped or put in."""
    originals = list(islice(distinct(chance), ORIGINALS))
    while True:
        text, label = chance.choice(originals)
        for _ in range(chance.randint(1, 4)):
            at, new = chance.randrange(len(text)), chance.choice(chance.choice(originals)[0])
            text = text[:at] + chance.choice((new, "", new + text[at])) + text[at + 1 :]
        yield text, label


def subjects(chance: random.Random, length: int = 200) -> Labelled:
    """English texts of so many words, a fifth of them from one of 50 subjects."""
    words = [word for word in top_n_list("en", 30_000) if word.isalpha()]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    own = [chance.sample(words[3000:], 100) for _ in range(50)]
    while True:
        label = chance.randrange(len(own))
        text = chance.choices(words, cum_weights=weights, k=length * 4 // 5)
        text += chance.choices(own[label], k=length // 5)
        chance.shuffle(text)
        yield ". ".join(" ".join(text[n : n + 20]) for n in range(0, length, 20)), label


def forms(chance: random.Random) -> Labelled:
    """Of 50 types. Each has 7 of its type's 10 fields, and two that all have."""
    words = [word for word in top_n_list("en", 9000)[3000:] if word.isalpha()]
    own = [chance.sample(words, 10) for _ in range(50)]
    while True:
        label = chance.randrange(len(own))
        fields = ["Name", "Date", *chance.sample(own[label], 7)]
        yield "\n".join(f"{field}: {chance.choice(words)}" for field in fields), label


KINDS = {
    "copies": (copies, ["leader"]),
    "distinct": (distinct, ["leader"]),
    "subjects": (subjects, ["two-phase", "topic-nmf --topics 50"]),
    "papers": (partial(subjects, length=1000), ["two-phase"]),
    "forms": (forms, ["attributes"]),
}


def f1(labels: list[int], output: Path) -> float:
    with output.open(encoding="utf-8") as lines:
        found = {int(id): n for n, line in enumerate(lines) for id in json.loads(line)["documents"]}
    return b_cubed(labels, [found[id] for id in range(len(labels))])


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(folder: Path, method: str, labels: list[int]) -> str:
    command = [sys.executable, "-m", "streams", "cluster", folder / "in.jsonl", "--json"]
    command += ["--set", f"data_dir={folder}", "--method", *method.split()]
    started, cpu, peak = time.monotonic(), cpu_seconds(), 0
    with (folder / "out.jsonl").open("wb") as output:
        process = psutil.Popen(command, stdout=output)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                tree = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in tree))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.1)
    if process.returncode:
        raise SystemExit(f"{method} failed")
    return (
        f"{time.monotonic() - started:.1f} s, {cpu_seconds() - cpu:.1f} s of CPU, "
        f"{peak / 2**30:.2f} GiB, B-cubed F1 {f1(labels, folder / 'out.jsonl'):.3f}"
    )


def main(kind: str, sizes: list[int]) -> None:
    generate, methods = KINDS[kind]
    for size in sizes:
        with TemporaryDirectory() as name:
            labels = []
            with (Path(name) / "in.jsonl").open("w", encoding="utf-8") as file:
                for id, (text, label) in enumerate(islice(generate(random.Random(1)), size)):
                    print(json.dumps({"id": str(id), "text": text}, ensure_ascii=False), file=file)
                    labels.append(label)
            for method in methods:
                print(
                    f"{kind} {size:,} {method}: {measure(Path(name), method, labels)}", flush=True
                )


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in KINDS:
        sys.exit(__doc__)
    main(sys.argv[1], [int(size) for size in sys.argv[2:]])
