"""The record that every output carries of how it was made."""

import re
from dataclasses import dataclass

from ctdenoise.version import __version__

_RECORD = re.compile(
    r"CTDenoise (?P<version>\d\S*) (?P<action>[a-z]+ed)\b(?: sha256:(?P<hash>[0-9a-f]+))?(?: (?P<settings>.*))?"
)


@dataclass(frozen=True)
class Provenance:
    action: str
    """`denoised`, `simulated` or `registered`."""
    settings: str = ""
    weights_hash: str = ""
    version: str = __version__

    def record(self, *, length: int = 1024) -> str:
        """One line that is safe in any header. A short one abbreviates the hash first."""
        digest = self.weights_hash if length > 128 else self.weights_hash[:16]
        parts = ["CTDenoise", self.version, self.action, digest and f"sha256:{digest}", plain_text(self.settings)]
        return " ".join(filter(None, parts))[:length]

    @classmethod
    def parse(cls, text: str) -> "Provenance | None":
        found = _RECORD.search(text)
        if not found:
            return None
        return cls(found["action"], found["settings"] or "", found["hash"] or "", found["version"])


def plain_text(text: str) -> str:
    """Keep what every character set holds and no header takes for a separator."""
    return re.sub(r"[^A-Za-z0-9 .,%()+_-]", "_", text)


def denoised_by(model_name: str, weights_hash: str, strength: float) -> Provenance:
    """A long name is cut, so that the strength still fits in a series description."""
    return Provenance("denoised", f"{model_name[:22]}, strength {strength:.3g}", weights_hash)
