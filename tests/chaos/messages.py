"""The messages of a run, and what the provider and the sender should see of each."""

import string
import time
from dataclasses import dataclass, field

MOST_PARTS = 4
TROUBLES = {"13": 0x58, "33": 0x64, "53": 0x14}
GSM, UCS2 = 0, 8
# For each data_coding: letters, the codec that gives their bytes, and how many fill a part.
CODINGS = {GSM: (string.ascii_letters + string.digits, "ascii", 153),
           UCS2: ("абвгдежзийклмнопрстуфхцчшщ", "utf-16-be", 67)}


def is_deliverable(recipient):
    """The provider fails the others, so that a receipt which is made up or mixed up shows."""
    return not recipient.endswith("7")


def trouble_of(recipient):
    """The status with which the provider keeps refusing the last part, for three in a hundred."""
    return TROUBLES.get(recipient[-2:])


@dataclass
class Message:
    door: str
    recipient: str  # which no other message has
    coding: int
    text: str
    parts: list  # the bytes of each, without a header
    ids: dict = field(default_factory=dict)  # by the number of each part that was acknowledged
    acknowledged_at: float = 0

    def acknowledge(self, message_id, number=None):
        """One part, or all of them."""
        self.ids |= dict.fromkeys([number] if number else range(1, len(self.parts) + 1), message_id)
        self.acknowledged_at = time.monotonic()


def compose(door, serial, random):
    coding = UCS2 if random.random() < 0.25 else GSM
    letters, codec, room = CODINGS[coding]
    count = 1 if random.random() < 0.7 else random.randint(2, MOST_PARTS)
    text = "".join(random.choices(letters, k=room * (count - 1) + random.randint(10, room)))
    parts = [text[at:at + room].encode(codec) for at in range(0, len(text), room)]
    return Message(door, f"3069{serial:08}", coding, text, parts)
