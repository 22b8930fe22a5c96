import pytest

from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.kinds.homes.columns import HOMES
from rankdesk.ingest.options import Options
from rankdesk.ingest.parsing import encodings
from rankdesk.ingest.parsing.encodings import WhichEncodingError
from rankdesk.ingest.parsing.reader import read_table
from tests.ingest.files import stored_homes, write_rows

POLISH = ["Pokój z łazienką i balkonem", "Mieszkanie w śródmieściu", "Apartament przy plaży"]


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
        ("cp1252", ["Café Müller", "Ático en Málaga"]),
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


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1250", POLISH),
        ("cp1250", ["Útulný byt v centru města", "Podkrovní pokoj s výhledem na řeku"]),
        ("cp1254", ["Boğaz manzaralı geniş daire", "Şişli'de eşyalı küçük stüdyo"]),
        ("cp1252", ["Café Müller", "Ático en Málaga", "Cabaña del señor"]),
    ],
)
def test_a_file_that_may_be_western_or_not_is_asked_about_with_the_right_reading_on_offer(
    saved, encoding, names
):
    with pytest.raises(WhichEncodingError) as asked:
        names_in(saved(names, encoding))
    assert len(set(asked.value.readings.values())) == 2
    assert asked.value.readings[encoding] in names
    assert names_in(saved(names, encoding), encoding=encoding) == names


def test_the_answer_is_remembered_and_utf_8_stays_utf_8(desk, saved, command):
    def imported(names, encoding, *options):
        result = command("import", "homes", saved(names, encoding), "--market", "Asheville", *options)
        return [home["name"] for _, home in sorted(stored_homes(desk).items())], " ".join(result.err.split())

    stored, said = imported(POLISH, "cp1250")
    assert stored == []
    assert "“Pokój z łazienką i balkonem”: --encoding cp1250" in said
    assert "“Pokój z ³azienk¹ i balkonem”: --encoding cp1252" in said
    assert "There is no encoding “rot13”" in imported(POLISH, "cp1250", "--encoding", "rot13")[1]
    assert "not all in the encoding" in imported(POLISH, "cp1250", "--encoding", "UTF8")[1]
    assert imported(POLISH, "cp1250", "--encoding", "Windows-1250")[0] == POLISH

    others = ["Żuraw", "Łąka", "Sień"]
    assert imported(others, "utf-8", "--column", "name=name")[0] == others
    assert imported(POLISH, "cp1250")[0] == POLISH
    assert imported(["Café", "Flat of 90 m", "Only ł"], "cp1250")[0] == ["Café", "Flat of 90 m", "Only ł"]


def test_an_answer_is_found_again_by_headers_with_accents(desk, tmp_path, command):
    header = ("id", "lat", "lon", "Tytuł ogłoszenia", "Właściciel")
    job = ("import", "homes", tmp_path / "homes.csv", "--market", "Asheville")
    write_rows(job[2], [header, (1, 35.6, -82.5, POLISH[0], "")], "cp1250")
    assert "--encoding cp1250" in command(*job, "--column", "name=Tytuł ogłoszenia").err
    command(*job, "--column", "name=Tytuł ogłoszenia", "--encoding", "cp1250")
    write_rows(job[2], [header, (1, 35.6, -82.5, "Łąka", "")], "cp1250")
    command(*job)
    assert stored_homes(desk)["1"]["name"] == "Łąka"


def test_a_first_accent_beyond_the_sample_is_refused_with_the_option_that_reads_it(saved, monkeypatch):
    monkeypatch.setattr(encodings, "SAMPLED_BYTES", 1000)
    names = ["A plain name of some length"] * 500 + ["Café"]
    with pytest.raises(RankdeskError, match=r"Choose its own \(by command, --encoding"):
        names_in(saved(names, "cp1252"))
    assert names_in(saved(names, "utf-8")) == names
    assert names_in(saved(names, "cp1252"), encoding="cp1252") == names
