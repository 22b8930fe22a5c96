from random import Random

import numpy as np

from strategies.index.completion import home_name_index
from strategies.index.text import tokenize
from tests.strategies.builders import MARKETS, catalog_of, home, with_homes

THREE = dict.fromkeys(("Nashville", "Austin", "Paris"), MARKETS["Nashville"])
WORDS = ["Café", "cabin", "CAB", "Ça", "loft", "lo", "No.5", "Straße", "बेंगलुरु", "𝒵en", "z"]


def test_it_finds_what_reading_every_name_would_also_after_a_change(monkeypatch):
    for module in ("homes", "completion"):
        monkeypatch.setattr(f"strategies.index.{module}.BLOCK_SIZE", 16)
    random = Random(1)

    def made(number):
        name = " ".join(random.choices(WORDS, k=random.randrange(5))) or None
        return home(str(number), random.random() * 9, number, name=name, market=random.choice(list(THREE)))

    catalog, found = catalog_of([made(number) for number in range(150)], THREE), 0
    for changed in ([], [3, 77], [150, 151]):
        catalog = with_homes(catalog, [made(number) for number in changed]) if changed else catalog
        names = [tokenize(name or "") for name in catalog.homes["name"]]
        for _ in range(100):
            *whole, last = tokenize(" ".join(random.choices(WORDS, k=random.randint(1, 3))))
            start, markets = last[: random.randint(1, 6)], random.sample([1, 2, 3], random.randint(1, 3))
            expected = [
                row
                for row, own in enumerate(names)
                if catalog.homes["market"][row] in markets
                and set(whole) <= set(own)
                and any(word.startswith(start) for word in own)
            ]
            index = home_name_index(catalog.homes, markets[0] if len(markets) == 1 else None)
            assert index.find([*whole, start], np.array(markets)).tolist() == expected
            found += len(expected)
    assert found > 1000
