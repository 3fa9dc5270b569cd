"""From a file, or from whatever was pasted, to plain text."""

import unicodedata
from os import PathLike
from pathlib import Path

from tutelage.errors import TutelageError
from tutelage.language import limits

_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("−–—‐‑", "-")
    | dict.fromkeys("“”„«»", '"')
    | dict.fromkeys("‘’‚", "'")
    | dict.fromkeys("\r\u2028\u2029", "\n")
    | dict.fromkeys("\ufeff\u200b\u2060\u00ad", "")
    | {"×": "*", "÷": "/", "⩽": "≤", "⩾": "≥"}
)


def read_advice(path: str | PathLike[str], limit: int = limits.CHARACTERS) -> str:
    """The text of advice or a plan. Of an oversized file, only enough for it to be refused."""
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            return file.read(limit + 1)
    except UnicodeDecodeError:
        raise TutelageError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise TutelageError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def plain(text: str) -> str:
    """`text` with one kind of line ending, quote, minus sign and accent."""
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").translate(_TYPOGRAPHY))
