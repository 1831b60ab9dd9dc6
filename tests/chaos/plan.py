"""Who is killed, when, and what else goes wrong then. It follows from the seed alone.

Each phase of a run but the last spares one service, which therefore lives through many deaths of
the others and would show what it leaks. The stage-store's memory takes the longest to settle.
"""

from dataclasses import dataclass

POSTGRES = "postgres"
STORAGE = ("stage-store", POSTGRES)
PHASES = ("stage-store", "stage-store", "dispatcher", "router", "ingress", None)
WEIGHTS = {"ingress": 2, "router": 1, "dispatcher": 3, "stage-store": 3, POSTGRES: 2}
LONG_OUTAGE = 5  # outlasts the 4 s for which admissions and receipts wait for the store


@dataclass
class Kill:
    spared: str | None
    victims: list
    starting: str | None  # a victim of the last kill too, which is not given the time to start
    delay: float  # from the first line that `starting` logs, or else from the gateway's recovery
    stall: float  # for so long its victims in STORAGE hang first, while uncommitted work piles up
    outage: float
    clock_error: int | None = None  # the wall clock is set so many seconds ahead, before or after
    steps_before: bool = False
    full_disk: float = 0  # for so long another program has all of the disk, before the kill


def draw_victims(random, candidates, first):
    count = 1 if random.random() < 0.65 else random.randint(2, len(candidates))
    victims = {first} if first else set()
    while len(victims) < count:
        victims.update(random.choices(candidates, [WEIGHTS[name] for name in candidates]))
    return sorted(victims)


def draw_starting(random, last_victims):
    """Storage has the most to do at its start."""
    return next((name for name in random.sample(last_victims, len(last_victims))
                 if random.random() < (0.3 if name in STORAGE else 0.08)), None)


def plan(random, count, processes):
    kills = []
    for index in range(count):
        spared = PHASES[index * len(PHASES) // count]
        last_victims = kills[-1].victims if kills and kills[-1].spared == spared else []
        starting = draw_starting(random, last_victims)
        victims = draw_victims(random, [name for name in processes if name != spared], starting)
        long_odds = 0.08 if "stage-store" in victims else 0.01
        kills.append(Kill(
            spared, victims, starting,
            delay=0.001 * 100 ** random.random() if starting else random.uniform(0.1, 0.9),
            stall=random.uniform(0.05, 0.3) if not starting and random.random() < 0.4 else 0,
            outage=LONG_OUTAGE if random.random() < long_odds else random.uniform(0, 0.2)))
    for kill in random.sample(kills, (count + 4) // 5):
        kill.clock_error = random.choice([0, 5, 3600, 7200]) * random.choice([-1, 1])
        kill.steps_before = random.random() < 0.5
    for kill in random.sample([kill for kill in kills if not kill.starting], count // 10):
        kill.full_disk = random.uniform(0.3, 1.5)
    return kills
