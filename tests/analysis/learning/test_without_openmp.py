"""Where LightGBM cannot be loaded, each use of it says so in one line, and searches go on."""

import pytest

from benchmarks.learning_world import World
from rankdesk.core.errors import RankdeskError
from rankdesk.merchandising.publishing.gaps import data_gap_warnings
from rankdesk.store.catalog.learned import validate_imported_models
from strategies.candidates import Candidates
from strategies.engine import rank
from strategies.index.learned import runtime
from tests.analysis.learning.test_signal import HOMES, learned, model, with_model
from tests.strategies.builders import search_of


@pytest.fixture(autouse=True)
def _no_openmp(monkeypatch):
    def fail(*_):
        raise OSError("libgomp.so.1: cannot open shared object file")

    monkeypatch.setattr(runtime, "_import_lightgbm", fail)
    monkeypatch.setattr(runtime, "_load_openmp_from_wheel", fail)
    runtime.lightgbm_problem.cache_clear()
    yield
    runtime.lightgbm_problem.cache_clear()


def test_training_is_refused_and_the_nightly_job_still_counts_engagement(desk, command, tmp_path):
    World("Town", 1, homes=300, searches=1200, days=4).store(desk, tmp_path, as_attributes=True)
    refused = command("train", "--market", "Town", "--save-as", "learned")
    assert refused.code == 1 and "Install OpenMP" in refused.err and "Traceback" not in refused.err
    nightly = command("jobs", "run", "train")
    assert nightly.code == 0 and "No draft was made" in nightly.out + nightly.err
    assert desk.snapshot().catalog.learned.engagement


def test_a_learned_strategy_ranks_by_its_other_signals_and_says_why():
    catalog, strategy = with_model(HOMES), learned(top=50)
    search, signal = search_of(catalog), strategy.signals[-1]
    assert rank(catalog, strategy, search).total == len(HOMES)
    home = Candidates(catalog, search, catalog.homes.rows_of(["h0"]))
    assert signal.points(home) == 0 and "OpenMP" in signal.evidence(home)
    assert "Install OpenMP" in data_gap_warnings(catalog, strategy, [search.market])[-1]
    with pytest.raises(RankdeskError, match="Install OpenMP"):
        validate_imported_models(strategy, [model()])
