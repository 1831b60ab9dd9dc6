"""A long text is never cut inside a character."""

from harness.dispatch import wait_drained


def parts_of(gateway, smsc, text):
    smsc.messages.clear()
    gateway.send(text=text)
    smsc.wait_for(1)
    wait_drained(gateway)
    return [part.payload for part in smsc.messages]


def test_an_extension_character_costs_two_septets_and_stays_whole(gateway, smsc):
    gateway.start()
    assert parts_of(gateway, smsc, "a" * 152 + "€" + "b" * 10) == [
        b"a" * 152, b"\x1b\x65" + b"b" * 10]
    assert parts_of(gateway, smsc, "a" * 159 + "[") == [b"a" * 153, b"a" * 6 + b"\x1b\x3c"]


def test_an_emoji_costs_two_units_and_stays_whole(gateway, smsc):
    gateway.start()
    rocket = bytes.fromhex("D83D DE80")
    assert parts_of(gateway, smsc, "x" * 66 + "\U0001F680" + "y" * 5) == [
        b"\0x" * 66, rocket + b"\0y" * 5]
    assert parts_of(gateway, smsc, "x" * 69 + "\U0001F680") == [b"\0x" * 67, b"\0x" * 2 + rocket]
