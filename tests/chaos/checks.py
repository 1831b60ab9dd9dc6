"""Judges a run by what its peers saw. Each function yields rows of the table."""

import collections
import itertools
import math
from statistics import median_high
from typing import NamedTuple

from messages import MOST_PARTS, is_deliverable, trouble_of
from provider import WINDOW

MOST_DUPLICATES = 2 * WINDOW + MOST_PARTS
LONGEST_WAIT = 5  # seconds, of which the parts of an unfinished group are held for 3
FEWEST_SAMPLES = 32
# How much more a service may hold late than early: this much, or a twentieth if that is more.
SLACK = {"memory": 256, "descriptors": 2}


class Row(NamedTuple):
    what: str
    found: object
    required: str = ""
    failed: bool = False
    examples: tuple = ()


def none_of(what, culprits):
    return Row(what, len(culprits), "0", bool(culprits), tuple(culprits[:5]))


def name(message):
    return f"{message.door} to {message.recipient}, parts and ids {message.ids}"


def is_faithful(copy, message):
    return (copy.total == len(message.parts) and copy.coding == message.coding
            and (copy.number, copy.payload) in enumerate(message.parts, 1))


def has_arrived(message, copies):
    """A phone joins only the parts that have one reference."""
    numbers = collections.defaultdict(set)
    for copy in copies:
        if is_faithful(copy, message):
            numbers[copy.reference].add(copy.number)
    return any(found >= message.ids.keys() for found in numbers.values())


def delivery(messages, copies):
    """`copies` has what the provider got for each recipient."""
    acknowledged = [message for message in messages if message.ids]
    for door in sorted({message.door for message in messages}):
        sizes = [len(message.parts) for message in acknowledged if message.door == door]
        yield Row(f"Acknowledged over {door} (multipart)",
                  f"{len(sizes)} ({sum(size > 1 for size in sizes)})", "some", not sizes)
    yield Row("Parts that reached the provider", sum(map(len, copies.values())))
    yield none_of("Acknowledged messages lost", [
        name(message) for message in acknowledged
        if not has_arrived(message, copies.get(message.recipient, ()))])
    sent = {message.recipient: message for message in messages}
    yield none_of("Parts with wrong bytes", [
        f"to {recipient}: {copy}" for recipient, found in copies.items() for copy in found
        if recipient not in sent or not is_faithful(copy, sent[recipient])])


def progress(messages, first_tried_at, calm_spells):
    """Only the time counts in which every process ran and had its disk."""
    def calm_wait(message):
        since, until = message.acknowledged_at, first_tried_at.get(message.recipient, math.inf)
        return sum(max(min(end, until) - max(start, since), 0) for start, end in calm_spells)

    waits = {name(message): calm_wait(message) for message in messages
             if message.ids and not trouble_of(message.recipient)}
    late = tuple(what for what, wait in waits.items() if wait > LONGEST_WAIT)
    yield Row("Longest wait of a message for a healthy recipient",
              f"{max(waits.values(), default=0):.1f} s", f"<= {LONGEST_WAIT} s",
              bool(late), late[:5])


def receipts(messages, told):
    """`told` has each (id, outcome) that was reported for each recipient."""
    missing, wrong = [], []
    for message in messages:
        heard = told.get(message.recipient, ())
        ids, heard_ids = set(message.ids.values()), {message_id for message_id, _ in heard}
        fate = "delivered" if is_deliverable(message.recipient) else "failed"
        if ids - heard_ids:
            missing.append(name(message))
        # What was not acknowledged may have been stored all the same, under an id we never saw.
        unseen_ids = len(message.parts) - len(message.ids)
        if any(outcome != fate for _, outcome in heard) or len(heard_ids - ids) > unseen_ids:
            wrong.append(f"{name(message)}: {heard}")
    yield none_of("Acknowledged messages without a final receipt", missing)
    yield none_of("Messages with a wrong receipt", wrong)
    yield Row("Receipts that a sender got again",
              sum(len(heard) - len(set(heard)) for heard in told.values()))


def duplicates(copies):
    """A repeat is charged to the kill of the dispatcher that sent the copy before it.

    If one dispatcher sent both, no kill of a dispatcher can be the cause.
    """
    by_kill, others = collections.Counter(), []
    for recipient, found in copies.items():
        in_order = sorted((copy.number, copy.life) for copy in found)
        for (number, life), (next_number, next_life) in itertools.pairwise(in_order):
            if (number, life) == (next_number, next_life):
                others.append(f"part {number} to {recipient}, after {life} dispatcher kills")
            elif number == next_number:
                by_kill[life] += 1
    excessive = tuple(f"{count} from dispatcher kill {life + 1}"
                      for life, count in by_kill.items() if count > MOST_DUPLICATES)
    yield Row("Duplicate parts from dispatcher kills", by_kill.total())
    yield Row("  the most from one kill", max(by_kill.values(), default=0),
              f"<= {MOST_DUPLICATES}", bool(excessive), excessive)
    yield none_of("Duplicate parts from other kills", others)


def flatness(service, samples):
    """Compares the second quarter of a service's phase with the last; the first warms it up."""
    if len(samples) < FEWEST_SAMPLES:
        yield Row(f"Memory and descriptors of {service}", "too few kills")
        return
    quarter = len(samples) // 4
    early, late = samples[quarter:2 * quarter], samples[-quarter:]
    for what, measure in (("KiB", "memory"), ("Descriptors", "descriptors")):
        before, after = (median_high(getattr(sample, measure) for sample in part)
                         for part in (early, late))
        most = before + max(SLACK[measure], before // 20)
        series = " ".join(str(getattr(sample, measure)) for sample in samples)
        yield Row(f"{what} of {service}, early and late", f"{before}, {after}",
                  f"<= {most}", after > most, (series,))
