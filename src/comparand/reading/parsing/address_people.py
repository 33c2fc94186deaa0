"""Taking people out of an address."""

import re
from functools import cache

from comparand.reading.parsing.address_parts import word_file

_PHONE = (
    r"\+\s*\(?\d(?:[\s().-]*\d){7,}|\(\d{2,4}\)\s*\d{3,5}[\s.-]*\d{4}|\d{10,}"
    r"|\d{3}[.-]\d{3,4}[.-]\d{4}|\d{3}\s+\d{3}\s+\d{4}(?!\d)|0\d(?:[\s.-]*\d){8,}"
)


@cache
def _pattern() -> re.Pattern[str]:
    cues = word_file()["personal"]
    name = r"[^\d;|\n()#]*"  # It ends where the house's number starts.
    return re.compile(
        rf"(?<![^\s;|(:<])[^\s;|(@]+@[^\s;|)]*|(?<![\d-])(?:{_PHONE})"
        rf"|(?<![a-z])(?:{cues['phone']})[\s.:：]*[+(]*\d(?:[\s().-]*\d){{5,}}"
        rf"|(?:\b(?:{cues['care_of']})(?!\w)|(?:^|(?<=[;|\n]))\s*(?:{cues['title']})\b|{cues['contact']}){name}"
        rf"|(?<![^\s\d号室(])[^\s\d号室(]{{1,8}}\s*(?:{cues['honorific']})(?![^\s)])",
        re.IGNORECASE,
    )


def removed(text: str) -> str:
    """Of the text between two commas. Doing it again changes nothing."""
    while (shorter := _pattern().sub(" ", text)) != text:
        text = re.sub(r"\(\s*\)|\b(?:e-?mail)\W*$", "", shorter, flags=re.IGNORECASE).rstrip(" :-")
    return text
