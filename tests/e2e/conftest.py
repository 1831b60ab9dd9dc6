"""Fixtures. Whatever a test starts through them is stopped and checked when it ends."""

import contextlib
import signal

import pytest

from harness import Callbacks, Gateway, PostgresServer, Sandbox, Smsc, sanitizers

# A shell ignores SIGINT for a background job, which every program that we start would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def sanitizer_reports():
    with sanitizers.reports_to_files() as take:
        yield take
        if late := take():
            pytest.fail(late, pytrace=False)


@pytest.fixture(autouse=True)
def no_sanitizer_report(sanitizer_reports):
    yield
    if reports := sanitizer_reports():
        pytest.fail(reports, pytrace=False)


@pytest.fixture
def sandbox(request):
    """A private directory, ports and processes."""
    with Sandbox() as request.node.sandbox:
        yield request.node.sandbox


@pytest.fixture
def new_smsc(sandbox):
    """Makes further providers: `new_smsc(receipts=None)`."""
    return lambda **options: sandbox.own(Smsc(sandbox.port(), **options))


@pytest.fixture
def smsc(new_smsc):
    """A listening provider that accepts everything and sends the receipts asked of it."""
    return new_smsc()


@pytest.fixture
def callbacks(sandbox):
    """A listening web server that records requests."""
    return sandbox.own(Callbacks(sandbox.port()))


@pytest.fixture
def gateway(sandbox, smsc):
    """A gateway that routes everything to `smsc`, as `upstream`. Adjust it, then `start()`."""
    gateway = Gateway(sandbox)
    gateway.add_provider("upstream", smsc)
    return gateway


@pytest.fixture(scope="session")
def postgres_server():
    """Shared by all the tests of a worker, so none may stop it."""
    with contextlib.closing(PostgresServer()) as server:
        yield server


@pytest.fixture
def postgres(postgres_server):
    """A schema of the test's own, for `gateway.use_profile`."""
    return postgres_server.new_schema()


@pytest.fixture
def own_postgres(sandbox):
    """Like `postgres`, but its `server` is the test's own, to stop and to freeze."""
    return sandbox.own(PostgresServer()).new_schema()


@pytest.fixture
def durable(request, gateway, profile):
    """`gateway`, set to the test's `profile` parameter."""
    postgres = request.getfixturevalue("postgres") if "postgresql" in profile else None
    return gateway.use_profile(profile, postgres)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if report.failed and hasattr(item, "sandbox"):
        report.sections.extend(item.sandbox.log_tails())
