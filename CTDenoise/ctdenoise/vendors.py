"""One short name for each maker of scanners, however a header or a user spells it."""

import re

_SAME_AS = {"general": "ge", "gems": "ge", "toshiba": "canon", "uih": "united", "hitachi": "fujifilm"}


def vendor_name(manufacturer: str) -> str:
    word = next(iter(re.findall(r"[^\W\d_]+", manufacturer.casefold())), "")
    return _SAME_AS.get(word, word)
