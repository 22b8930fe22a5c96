from rankdesk.merchandising.publishing.gaps import data_gap_warnings, training_markets
from strategies.signals.learned import LearnedSignal
from strategies.strategy import Strategy
from tests.analysis.learning.test_signal import model, with_model
from tests.strategies.builders import home, markets_of


def test_a_model_is_flagged_outside_the_market_that_it_learned_from():
    catalog, origin = with_model([home("a")]), model().market
    strategy = Strategy(signals=[LearnedSignal(model=model().key)])
    own, other = markets_of({name: {"centre": (0, 0)} for name in (origin, "Basel")})
    assert training_markets(catalog, strategy) == [origin]
    assert data_gap_warnings(catalog, strategy, [own]) == []
    assert data_gap_warnings(catalog, strategy, [own, other]) == [
        f"Its model learned from the guests of {origin}, not of Basel."
    ]
