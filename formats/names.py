"""The spelling of labels, samples and channel names, in files and in memory."""

import re
import unicodedata

from enose.core.limits import MAX_NAME_LENGTH

# A spreadsheet runs a cell that starts like this, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@]")
NOT_TEXT = 'this is not UTF-8 text; save it as "CSV UTF-8"'


def tidy(text: str) -> str:
    """`text` with one kind of space, none at its ends, and accents in one form."""
    visible = text.replace("\ufeff", "").replace("\u200b", "")
    return unicodedata.normalize("NFC", " ".join(visible.split()))


def checked(text: str) -> str:
    """`text` tidied. Raises ValueError if it cannot be a name."""
    name = tidy(text)
    if len(name) > MAX_NAME_LENGTH:
        raise ValueError(f"a name may have at most {MAX_NAME_LENGTH} characters; shorten it")
    categories = set(map(unicodedata.category, name))
    if "Cs" in categories:  # what is left of bytes that could not be decoded
        raise ValueError(NOT_TEXT)
    if "Cc" in categories:
        raise ValueError(f"{name!r} holds a control character; remove it")
    return name


def to_cell(text: str) -> str:
    """`text` as a CSV cell that no spreadsheet takes for a formula."""
    name = tidy(text)
    if _FORMULA.match(name):
        name = "'" + name
    # Many spreadsheets split at semicolons too.
    return '"' + name.replace('"', '""') + '"' if re.search('[",;]', name) else name


def from_cell(cell: str) -> str:
    """The name that `to_cell` was given, once the CSV quoting is off."""
    name = tidy(cell)
    return name[1:] if name.startswith("'") and _FORMULA.match(name) else name
