import pytest

from rankdesk.errors import RankdeskError
from rankdesk.imports import encodings
from rankdesk.imports.home_columns import HOMES
from rankdesk.imports.options import Options
from rankdesk.imports.reader import read_table
from tests.imports.files import stored_homes, write_rows


def names_in(path, **options):
    table = read_table(path, HOMES, Options(**options))
    table.settle()
    return [record["name"] for record in table.records()]


@pytest.fixture
def saved(tmp_path):
    """A function that saves names in an encoding, among columns of digits."""

    def save(names, encoding, **dialect):
        rows = [(number, name, 35.59512, -82.55148, 120) for number, name in enumerate(names)]
        return write_rows(
            tmp_path / "homes.csv", [("id", "name", "lat", "lon", "price"), *rows], encoding, **dialect
        )

    return save


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ["Café Müller", "Ático en Málaga", "Cabaña del señor"]),
        ("cp1252", ["Mom’s cottage", "£95", "360° views"]),
        ("cp1252", ["Flat of 90 m²", "Only 757 €"]),
        ("cp1251", ["Уютная квартира", "Студия у метро"]),
        ("cp1253", ["Σπίτι με θέα", "Βίλα με πισίνα"]),
        ("cp932", ["駅近の快適なアパート", "ポツンと一軒家"]),
        ("utf-8", ["Plain", "é"]),
        ("utf-16-le", ["Plain", "Уютная квартира"]),
    ],
)
def test_a_short_file_is_read_in_its_own_encoding(saved, encoding, names):
    assert names_in(saved(names, encoding)) == names


def test_a_guess_is_shown_and_the_option_overrules_it(desk, saved, command):
    names = ["Pokój z łazienką i balkonem", "Mieszkanie w śródmieściu", "Apartament przy plaży"]
    job = ("import", "homes", saved(names, "cp1250"), "--market", "Asheville")
    assert "looks wrong, choose another with --encoding" in " ".join(command(*job, "--dry-run").err.split())
    assert "There is no encoding “rot13”" in command(*job, "--encoding", "rot13").err
    assert "not all in the encoding" in command(*job, "--encoding", "UTF8").err
    assert stored_homes(desk) == {}
    assert "read as Central European" in command(*job, "--encoding", "Windows-1250").err
    assert [home["name"] for home in stored_homes(desk).values()] == names


def test_a_first_accent_beyond_the_sample_is_refused_with_the_option_that_reads_it(saved, monkeypatch):
    monkeypatch.setattr(encodings, "SAMPLED_BYTES", 1000)
    names = ["A plain name of some length"] * 500 + ["Café"]
    with pytest.raises(RankdeskError, match="Name its own with --encoding"):
        names_in(saved(names, "cp1252"))
    assert names_in(saved(names, "utf-8")) == names
    assert names_in(saved(names, "cp1252"), encoding="cp1252") == names
