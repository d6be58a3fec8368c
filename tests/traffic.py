"""Seeded, made-up browsing in any amount."""

from datetime import date, timedelta

TOPICS = [
    "espresso grinder roast arabica crema barista portafilter tamper".split(),
    "sourdough starter crumb loaf levain banneton rye hydration".split(),
    "telescope nebula eyepiece aperture galaxy comet refractor tripod".split(),
    "kayak paddle rapids spraydeck estuary buoyancy portage rudder".split(),
    "violin rosin bowing sonata luthier vibrato fingerboard concerto".split(),
    "compost seedling trellis mulch perennial pruning greenhouse dahlia".split(),
    "温泉 旅館 露天風呂 箱根 源泉 浴衣 客室 懐石".split(),
]


def browse(rng, user, number, day=date(2026, 4, 1)):
    words = rng.choices(rng.choice(TOPICS), k=8) + rng.choices(rng.choice(TOPICS), k=1)
    at = day - timedelta(days=rng.random() < 0.2)
    return {
        "user_id": user,
        "timestamp": f"{at}T{rng.randrange(24):02}:{rng.randrange(60):02}:00+09:00",
        "url": f"https://pages.example/{number}",
        "event_id": f"e{number}",
        "text": ", ".join(words),
    }
