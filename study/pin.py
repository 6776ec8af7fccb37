"""The PIN that closes a locked kiosk. Only a salted hash of it is kept."""

import hashlib
import hmac
import json
import re
import secrets
from dataclasses import asdict, dataclass
from pathlib import Path

from study.design.tomlfiles import write_text
from study.errors import StudyError
from study.folder import Study

MOST_DIGITS = 12


@dataclass(frozen=True)
class Pin:
    """A PIN's salted hash."""

    salt: str
    scrypt: str

    def matches(self, typed: str) -> bool:
        return hmac.compare_digest(_hash(typed, self.salt), self.scrypt)


def _hash(digits: str, salt: str) -> str:
    return hashlib.scrypt(digits.encode(), salt=salt.encode(), n=2**14, r=8, p=1).hex()


def _file(study: Study) -> Path:
    return study.folder / "pin.json"


def require_digits(digits: str) -> None:
    if not re.fullmatch(f"[0-9]{{4,{MOST_DIGITS}}}", digits):
        raise StudyError(f"A PIN is 4 to {MOST_DIGITS} digits, so that it can be entered by touch.")


def set_pin(study: Study, digits: str) -> None:
    require_digits(digits)
    salt = secrets.token_hex(16)
    write_text(_file(study), json.dumps(asdict(Pin(salt, _hash(digits, salt)))) + "\n")


def read_pin(study: Study) -> Pin | None:
    """None if none has been set. A damaged one is refused, since it could never be entered."""
    path = _file(study)
    if not path.exists():
        return None
    try:
        pin = Pin(**json.loads(path.read_bytes()))
        if len(bytes.fromhex(pin.salt)) == 16 and len(bytes.fromhex(pin.scrypt)) == 64:
            return pin
    except (ValueError, TypeError):
        pass
    raise StudyError(f"{path}: damaged. `atrium pin` sets a new PIN.")
