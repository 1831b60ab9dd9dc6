"""Configuration files just under 16 MiB in their worst shapes, and far over it."""

import contextlib
import itertools
import os
import resource
import signal
from pathlib import Path

import pytest

from harness import BIN, SERVICES, HttpLoad, wait_until
from harness.sandbox import SANITIZED
from harness.usage import MIB, cpu_seconds, within

LIMIT = 16 * MIB
MOST_MIB, MOST_SECONDS = 512, 4

PROPERTIES, CREDENTIALS, ROUTES = "smsg.properties", "credentials.yml", "routingTable.conf"
READERS = {PROPERTIES: SERVICES, CREDENTIALS: ("ingress", "dispatcher"), ROUTES: ("router",)}
TOO_LARGE = f"is larger than the limit of {LIMIT} bytes"
TOO_MUCH = "holds over 4000000 values or 32 MiB"
ROOM = LIMIT - 64 * 1024  # the rest is for what the file has besides


def fill(line, room=ROOM):
    """As many copies as fit, each with a number of its own for every #."""
    one = "".join(line.replace("#", f"#{low:03}") for low in range(1000))
    count = room // len(one.replace("#", "0000"))
    return "".join(one.replace("#", f"{high:04}") for high in range(count))


def numbered(line, count):
    return "".join(line.replace("#", str(number)) for number in range(count))


def instance(name, **keys):
    return "".join(f"outSms.instance.{name}.{key}={value}\n" for key, value in keys.items())


def alias_bomb():
    return "a0: &a0 [x]\n" + "".join(
        f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]\n" for n in range(30))


def add_to(gateway, name, text):
    """Replaces the file by its usual content and `text`. Rules go first, so that each is tried."""
    gateway.write()
    usual = (gateway.conf / name).read_text()
    content = text + usual if name == ROUTES else usual + text
    assert len(content) <= LIMIT
    replace(gateway, name, lambda path: path.write_text(content))


def replace(gateway, name, make):
    make(gateway.sandbox.directory / "draft")
    (gateway.sandbox.directory / "draft").replace(gateway.conf / name)


def sparse(path, size=10 * 1024 * MIB):
    path.touch()
    os.truncate(path, size)


ENDLESS = [
    (lambda path: sparse(path, LIMIT + 1), TOO_LARGE),
    (sparse, TOO_LARGE),
    (lambda path: path.symlink_to("/dev/zero"), TOO_LARGE),
    (os.mkfifo, "is a pipe"),
]


def capped(gateway, *arguments, mebibytes=MOST_MIB, seconds=MOST_SECONDS):
    """Runs a command, whose allocations fail past the cap. Returns its status and its output."""
    def spent():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    caps = [] if SANITIZED else ["prlimit", f"--data={mebibytes * MIB}", "--cpu=30", "--core=0"]
    before = spent()
    result = gateway.sandbox.run(*caps, BIN / "sendium", *arguments, "-c", gateway.conf,
                                 timeout=120)
    assert SANITIZED or spent() - before <= seconds
    return result.returncode, result.stdout + result.stderr


# Each with what to add to its file, and the status and some of the output of `sendium check`.
SHAPES = {
    "unknown keys": (
        PROPERTIES, lambda: fill("sendiam.sms.max-age#=1\n"), 0, "has no effect here"),
    "unknown keys of ours": (
        PROPERTIES, lambda: fill("sendium.sms.max-age#=1\n"), 2, "did you mean"),
    "unknown keys of a provider": (
        PROPERTIES, lambda: fill("outSms.instance.upstream.enquire.link#=1\n"), 0, "is valid"),
    "the shortest keys": (PROPERTIES, lambda: "a\n" * (ROOM // 2), 2, "over 1000000 keys"),
    "too many instances": (
        PROPERTIES, lambda: fill(instance("#", type="pool")), 2, "over 10000 instances"),
    "an instance with a long name": (
        PROPERTIES, lambda: instance("x" * ROOM, type="smppclient"), 2, "at most 255 bytes"),
    "accounts of a server": (
        PROPERTIES, lambda: fill("outSms.instance.smpp.conf.maxRate.#=1\n"), 0, "is valid"),
    "one list": (
        PROPERTIES, lambda: "outSms.default.status.fail=" + "1," * (ROOM // 2), 2, TOO_MUCH),
    "a large default for many instances": (
        PROPERTIES, lambda: f"outSms.default.host={'h' * (ROOM - MIB)}\n"
        + numbered(instance("#", type="smppclient"), 9000), 2, TOO_MUCH),
    "large pools": (
        PROPERTIES, lambda: numbered(instance("#", type="smppclient"), 9000) + numbered(
            instance("p#", type="pool", enable="true", members=numbered("#,", 9000)), 50),
        0, "is valid"),
    "anchors": (
        CREDENTIALS, lambda: fill("a#: &a# [&b# x, *b#]\n"), 0, "is valid"),
    "an alias bomb": (CREDENTIALS, alias_bomb, 2, TOO_MUCH),
    "a long list that every login names": (
        CREDENTIALS, lambda: f"- {{type: HTTP, apiKey: k, allowedIps: &a [{'1.1.1.1,' * 9000}]}}\n"
        + fill("- {type: HTTP, apiKey: k#, allowedIps: *a}\n", ROOM - MIB), 2, TOO_MUCH),
    "an alias inside its anchor": (CREDENTIALS, lambda: "- &a [*a]\n", 2, "undefined alias"),
    "nesting in brackets": (CREDENTIALS, lambda: "- " + "[" * ROOM, 2, "nested too deeply"),
    "nesting in blocks": (CREDENTIALS, lambda: "- " * (ROOM // 2), 2, "nested too deeply"),
    "the shortest values": (CREDENTIALS, lambda: "- [" + "a," * (ROOM // 2), 2, TOO_MUCH),
    "tag directives": (CREDENTIALS, lambda: fill("%TAG !a#! b\n"), 2, "%TAG directives"),
    "one rule": (
        ROUTES, lambda: f"upstream::{'default~~' * (ROOM // 9)}:\n", 0, "is valid"),
    "the shortest headings": (ROUTES, lambda: "[a]\n" * (ROOM // 4), 2, "over 1000000 rules"),
    "a chain of tables": (
        ROUTES, lambda: "".join(f"t{n}::default:\n[t{n}]\n" for n in range(450_000)), 2,
        "nested more than 64 deep"),
    "expressions that swell": (
        ROUTES, lambda: fill("upstream:to:matches:(?:#){3000}\n"), 2, "take over 128 MiB"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_check_is_quick_and_small_on_a_file_of(gateway, shape):
    name, text, status, said = SHAPES[shape]
    add_to(gateway, name, text())
    result = capped(gateway, "check")
    assert result[0] == status and said in result[1], result[1][:2000]
    assert len(result[1]) < 200_000


def test_a_file_of_exactly_the_limit_is_read(gateway):
    gateway.write()
    for name in READERS:
        path = gateway.conf / name
        path.write_text(path.read_text().ljust(LIMIT, "#"))
    assert capped(gateway, "check")[0] == 0


@pytest.mark.parametrize("name", READERS)
def test_a_file_far_over_the_limit_is_refused_by_check_and_at_start(gateway, name):
    gateway.write()
    for make, cause in ENDLESS:
        replace(gateway, name, make)
        for command in ("check", "run") if make is os.mkfifo else ("check",):
            status, said = capped(gateway, command, mebibytes=64, seconds=1)
            assert status == 2 and f"{name} {cause}" in said, said
        for service in READERS[name] if make in (sparse, os.mkfifo) else ():
            assert gateway.spawn(service).wait() == 2
            assert f"{name} {cause}" in gateway.log(service)


def test_the_file_of_a_key_has_a_limit_and_counts_for_each_instance(gateway, sandbox):
    secret = sandbox.directory / "secret"
    gateway.settings["outSms.default.host.file"] = secret
    secret.write_text("h" * 65536)
    gateway.write()
    assert capped(gateway, "check")[0] == 0
    add_to(gateway, PROPERTIES, numbered(instance("#", type="smppclient"), 9000))
    assert TOO_MUCH in capped(gateway, "check", mebibytes=128)[1]

    gateway.write()
    for make, cause in [(lambda path: sparse(path, 65537), TOO_LARGE), *ENDLESS]:
        secret.unlink()
        make(secret)
        status, said = capped(gateway, "check", mebibytes=64, seconds=1)
        assert status == 2 and cause.replace(str(LIMIT), "65536") in said, said


def reloads(gateway, service, outcome):
    return gateway.metric(service, "sendium_config_reloads_total", outcome=outcome)


@contextlib.contextmanager
def reloading(gateway, name, outcome):
    """After the block, waits until each service that reads the file has tried it."""
    before = {service: reloads(gateway, service, outcome) for service in READERS[name]}
    yield
    for service, count in before.items():
        wait_until(lambda: reloads(gateway, service, outcome) > count, f"{service} to reload", 120)


def assert_delivers(gateway, smsc, text, **parameters):
    gateway.send(text=text, **parameters)
    assert smsc.wait_for_texts([text], timeout=120)[text] == 1


def test_bad_files_at_a_reload_cost_no_message_and_no_session(gateway, smsc):
    gateway.start()
    load = HttpLoad(gateway, connections=1)
    with within(gateway, mebibytes=64, seconds=MOST_SECONDS):
        for name, (make, cause) in itertools.product(READERS, ENDLESS[1::2]):
            with reloading(gateway, name, "error"):
                replace(gateway, name, make)
            assert all(f"{name} {cause}" in gateway.log(service) for service in READERS[name])
            load.wait_for_more(5)
            (gateway.conf / name).unlink()
            with reloading(gateway, name, "success"):
                gateway.write()
    load.close()
    assert not load.refused and not load.unanswered
    assert set(smsc.wait_for_texts(load.acknowledged).values()) == {1}
    assert not any("no session" in gateway.log(service) for service in SERVICES)


LARGEST = {
    PROPERTIES: lambda: numbered(
        instance("#", type="smppclient", enable="false", host="h" * 1500), 9998),
    CREDENTIALS: lambda: fill("- {type: HTTP, systemId: u#, password: p#}\n"),
    ROUTES: lambda: fill("upstream:from:matches:Sender#\n"),
}


def peak_mebibytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


@pytest.mark.parametrize("name", LARGEST)
def test_the_largest_file_serves_after_a_reload_and_after_a_start(gateway, smsc, name):
    login = {"username": "u0300999", "password": "p0300999"} if name == CREDENTIALS else {}
    gateway.settings["sendium.rpc.lease"] = "300ms"  # so that a session lapses during the reload
    gateway.start()
    with within(gateway, MOST_MIB, MOST_SECONDS):
        text = LARGEST[name]()
        with reloading(gateway, name, "success"):
            add_to(gateway, name, text)
        assert_delivers(gateway, smsc, "after the reload", **login)

    service = READERS[name][0]
    gateway.stop(service)
    gateway.spawn(service).wait_for_log("started", timeout=120)
    gateway.wait_ready()
    assert_delivers(gateway, smsc, "after the start", **login)
    assert SANITIZED or peak_mebibytes(gateway[service]) <= MOST_MIB
    assert SANITIZED or cpu_seconds(gateway[service]) <= MOST_SECONDS


def test_a_change_or_a_hangup_while_a_service_reads_a_large_file_is_not_lost(gateway):
    gateway.start("router", ready=False)
    usual = peak_mebibytes(gateway["router"])
    gateway.stop()
    for disturb in (lambda: gateway["router"].signal(signal.SIGHUP), gateway.write):
        add_to(gateway, PROPERTIES, fill("a.b#=1\n", 4 * MIB))
        router = gateway.spawn("router")
        wait_until(lambda: peak_mebibytes(router) > usual + 8, "the file to be read")
        disturb()
        router.wait_for_log("configuration reloaded")
        gateway.stop()


def test_a_file_that_is_moved_before_it_exists_is_read_when_it_appears(gateway, sandbox):
    gateway.start("router", ready=False)
    moved = gateway.settings["smsg.routing.file.path"] = sandbox.directory / "moved" / "routes"
    with reloading(gateway, ROUTES, "error"):
        gateway.write()
    with reloading(gateway, ROUTES, "success"):
        moved.parent.mkdir()
        moved.write_text("upstream::default:\n")


SMSC = ("\ngroup = smsc\nsmsc = smpp\nhost = h\nport = 1\ntransceiver-mode = true\n"
        "smsc-username = u\nsmsc-password = p\n")
USER = "\ngroup = sendsms-user\nusername = u#\npassword = p\n"
TOO_MANY, TOO_HARD = "over 200000 settings", "too many to work out"

KANNEL_SHAPES = {
    "the most users": (
        lambda: numbered(USER + f"name = {'n' * 270}\n", 49_000), 0, "logins: 49000"),
    "the shortest settings": (lambda: fill("\ngroup = a\nb=#\n"), 2, TOO_MANY),
    "one list": (lambda: SMSC + "allowed-prefix = " + fill("#;"), 2, TOO_MANY),
    "many names": (
        lambda: SMSC + "allowed-smsc-id = " + numbered("n#;", 100_000), 0, "providers: 1"),
    "names times prefixes": (
        lambda: SMSC + f"denied-smsc-id = {numbered('n#;', 90_000)}\n"
        f"allowed-prefix = {numbered('#;', 90_000)}\n", 2, TOO_HARD),
    "addresses that make many ranges": (
        lambda: numbered(USER + "user-deny-ip = *.*.*.1\n", 40_000), 2, TOO_HARD),
    "changes of prefix": (
        lambda: SMSC + "unified-prefix = +1" + numbered(",0#", 150_000), 2, TOO_HARD),
}


@pytest.mark.parametrize("shape", KANNEL_SHAPES)
def test_an_import_is_quick_and_small_on_a_kannel_conf_of(gateway, sandbox, shape):
    text, status, said = KANNEL_SHAPES[shape]
    assert (sandbox.directory / "kannel.conf").write_text("group = core\n" + text()) <= LIMIT
    result = capped(gateway, "import-kannel", "kannel.conf")
    assert result[0] == status and said in result[1], result[1][:2000]
    assert gateway.conf.exists() == (status == 0)


def test_a_kannel_conf_and_its_includes_share_one_limit(gateway, sandbox):
    def refusal():
        status, said = capped(gateway, "import-kannel", "kannel.conf", mebibytes=128)
        assert status == 2 and not gateway.conf.exists()
        return said

    main, included = sandbox.directory / "kannel.conf", sandbox.directory / "included"
    for make, cause in ENDLESS[:3]:
        make(main)
        assert cause in refusal()
        main.unlink()

    main.write_text("group = core\n\ninclude = included\n")
    for make, cause in [(sparse, TOO_LARGE), (os.mkfifo, "neither a file nor a directory")]:
        make(included)
        assert cause in refusal()
        included.unlink()

    included.mkdir()
    for number in range(3):
        (included / f"large-{number}").write_text("#" * 6 * MIB)
    assert f"large-2 the files pass the limit of {LIMIT} bytes" in refusal()
    (included / "empty").mkdir()
    main.write_text("include = included/empty\n" * 10_001)
    assert "over 10000 files" in refusal()


def test_an_import_reads_a_pipe_and_a_password_is_not_read_for_ever(gateway, sandbox):
    piped = sandbox.run("sh", "-c", 'echo "group = core" | "$0" import-kannel /dev/stdin',
                        BIN / "sendium")
    assert piped.returncode == 0, piped.stderr
    endless = sandbox.run("sh", "-c", '"$0" hash-password </dev/zero', BIN / "sendium")
    assert endless.returncode == 2 and "a password must have" in endless.stderr
