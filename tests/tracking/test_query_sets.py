from collections import Counter
from datetime import timedelta

from rankdesk.tracking.query_sets import generate_query_set
from tests.strategies.builders import NOW, catalog_of, home


def searches_of(homes, **options):
    catalog = catalog_of(homes)
    return generate_query_set(catalog, catalog.markets[1], NOW, **options)


def test_places_follow_their_homes_and_stays_lie_ahead():
    homes = [home(f"a{number}", area="North", capacity=6) for number in range(3)]
    homes += [home("b", 3, 180, area="South", capacity=2), home("c", 9, area="Shut", active=False)]
    typical = searches_of(homes)
    assert Counter(typical.places) == {"North": 150, "South": 50}
    assert {search.guests for search in typical.searches} == {1, 2, 3, 4, 5, 6}
    ahead = {(search.stay.check_in - NOW.date()).days for search in typical.searches if search.stay}
    assert 0 <= min(ahead) < 7 < 49 < max(ahead) <= 57
    assert typical == searches_of(homes[::-1])
    assert len(searches_of(homes, count=1000)) == 1000


def test_they_ask_for_nothing_that_the_markets_data_cannot_answer():
    typical = searches_of([home("a", last_night=NOW.date() - timedelta(1))])
    assert {(search.guests, search.stay) for search in typical.searches} == {(None, None)}
    assert len(typical.notes) == 2
    assert not len(searches_of([home("a", active=False)]))
