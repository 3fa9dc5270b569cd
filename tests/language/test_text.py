"""Advice as people type, paste and save it."""

import unicodedata

import pytest

from tests.language.playing import Player, book, box, holds, schema
from tutelage.errors import TutelageError
from tutelage.language import Book, read_advice

CLEAN = """# Café rules; "quoted" END
LET écart = obs["speed"][0] - 1;
LET gap = écart IF écart >= -2 ELSE 0;
ACTION Go = 1;
first: IF écart <= -0.5 AND NOT gap != 1 THEN Go ELSE IF gap >= 2 OR gap == 3 THEN 0 END;
LET twice = 2 * gap;
IF twice > 1 THEN NEVER Go END;
"""


def swapped(*pairs):
    def change(text):
        for old, new in pairs:
            text = text.replace(old, new)
        return text

    return change


VARIANTS = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "crlf": swapped(("\n", "\r\n")),
    "cr": swapped(("\n", "\r")),
    "tabs and blank lines": swapped((" ", "\t"), ("\n", "\n\n  \n")),
    "upper case": str.upper,
    "lower case": str.lower,
    "no semicolons": swapped((";", "")),
    "doubled semicolons": swapped((";", " ; ;")),
    "one line": lambda text: text.partition("\n")[2].replace(";\n", " "),
    "decomposed accents": lambda text: unicodedata.normalize("NFD", text),
    "minus signs": swapped(("-", "−")),
    "dashes": swapped(("-", "–")),
    "mathematical signs": swapped(("<=", "≤"), (">=", "≥"), ("!=", "≠"), ("*", "×")),
    "logical signs": swapped((" AND ", "∧"), (" OR ", "∨"), ("NOT ", "¬")),
    "curly quotes": swapped(('["', "[“"), ('"]', "”]")),
    "single quotes": swapped(('["', "[‘"), ('"]', "’]")),
    "no-break spaces": swapped((" ", "\u00a0")),
    "zero-width spaces": swapped(("gap", "gap\u200b")),
    "one equals sign": swapped(("==", "=")),
    "other numerals": swapped(("0.5", ".5"), ("2", "20E-1")),
    "an END for each IF": swapped(("0 END", "0 END END")),
    "a label on its own line": swapped(("first: ", "first :  # why\n")),
}


def meaning(text):
    advice = Book(schema(box(2, path=("speed",)))).add(text)
    return [(rule.label.casefold(), rule.key) for rule in advice.rules]


@pytest.mark.parametrize("change", VARIANTS.values(), ids=VARIANTS)
def test_variants_mean_the_same_as_text_and_as_files(change, tmp_path):
    path = tmp_path / "rules.advice"
    path.write_bytes(change(CLEAN).encode())
    assert meaning(change(CLEAN)) == meaning(read_advice(path)) == meaning(CLEAN)


@pytest.mark.parametrize("text", ["", " \n", ";", "# only a comment"])
def test_empty_advice_adds_nothing(text):
    assert book(text).rules == ()


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_other_encodings_are_refused(encoding, tmp_path):
    path = tmp_path / "rules.advice"
    path.write_text(CLEAN, encoding=encoding)
    with pytest.raises(TutelageError, match="Save it again as UTF-8"):
        read_advice(path)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(TutelageError, match="Cannot read"):
        read_advice(tmp_path / "absent.advice")


@pytest.mark.parametrize(
    "name",
    ["order", "notch", "endurance", "iffy", "island", "do_nothing", "Größe", "速度", "_x",
     "object", "action", "to", "fuzzy", "max", "dir", "a"],
)  # fmt: skip
def test_names_that_resemble_keywords_are_ordinary(name):
    assert holds(f"{name} > 0 AND 1 < {name}", 2, declarations=f"LET {name} = x")
    assert Player(f"ACTION {name} = 2; {name}: IF x THEN {name} END").see(1).votes() == {2}
