import pytest

from rankdesk.errors import RankdeskError
from rankdesk.imports import limits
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
        ("mac-roman", ["Gîte rénové", "Studio près de la gare", "Château et forêt"]),
        ("cp850", ["Gemütliche Wohnung", "Schönes Häuschen", "Großes Zimmer"]),
        ("cp1250", ["Pokój z łazienką i balkonem", "Mieszkanie w śródmieściu", "Apartament przy plaży"]),
        ("cp1250", ["Pokoj s výhledem na řeku", "Dům se zahradou", "Slunečné studio"]),
        ("cp1251", ["Уютная квартира", "Студия у метро"]),
        ("cp1253", ["Σπίτι με θέα", "Βίλα με πισίνα"]),
        ("cp1254", ["Deniz manzaralı daire", "Boğaz'da yalı", "Bahçeli müstakil ev"]),
        ("cp932", ["駅近の快適なアパート", "ポツンと一軒家"]),
        ("utf-8", ["Plain", "é"]),
        ("utf-16-le", ["Plain", "Уютная квартира"]),
    ],
)
@pytest.mark.parametrize("separator", ",|")
def test_a_short_file_is_read_in_its_own_encoding(saved, encoding, names, separator):
    assert names_in(saved(names, encoding, delimiter=separator)) == names


@pytest.mark.parametrize("encoding", ["utf-8", "cp1251"])
def test_the_first_accent_may_come_anywhere(saved, monkeypatch, encoding):
    monkeypatch.setattr(limits, "LINE_BYTES", 1000)
    names = ["A plain name of some length"] * 500 + ["Уютная квартира"] * 100
    assert names_in(saved(names, encoding, lineterminator="\r")) == names


def test_a_doubt_shows_the_readings_and_the_option_settles_it(desk, saved, command):
    job = ("import", "homes", saved(["Pied-à-terre élégant"], "cp1252"), "--market", "Asheville")
    message = command(*job).err
    assert "): Pied-ŕ-terre élégant" in message
    assert "--encoding cp1252 (Western European): Pied-à-terre élégant" in message
    assert "There is no encoding “rot13”" in command(*job, "--encoding", "rot13").err
    assert "not all in the encoding" in command(*job, "--encoding", "UTF8").err
    assert stored_homes(desk) == {}
    assert "read as Western European" in command(*job, "--encoding", "Windows-1252").err
    assert stored_homes(desk)["0"]["name"] == "Pied-à-terre élégant"


def test_rows_pasted_in_from_a_utf_8_file_are_bad(saved):
    path = saved(["Studio près de la gare", "Château et forêt", "Gîte rénové"], "cp1252")
    path.write_bytes(path.read_bytes() + "9,Café,35.5,-82.5,90\n".encode())
    with pytest.raises(RankdeskError, match="Row 5, column “name”: “CafÃ©” is in UTF-8"):
        names_in(path)
