"""The postgresql backend against a server that fails, a rival owner and a changed schema."""

import signal
import time
from collections import Counter

import pytest

from harness import Gateway, HttpLoad, PostgresServer, smpp, wait_until
from harness.postgres import CommitCutter

# Every admission writes it, whereas the table gets a message only after it has waited a while.
PENDING_COUNT = "SELECT coalesce(sum(number), 0) FROM ledger WHERE name = 'pending'"
ALL = "postgresql/postgresql/postgresql"
STORE = "stage-store"


def checks(gateway):
    return {check["name"]: check for check in gateway.readiness(STORE).json()["checks"]}


def wait_until_empty(gateway):
    wait_until(lambda: gateway.metric(STORE, "sendium_sms_stage_depth", stage="pending") == 0,
               "pending to be empty")


def wait_down(gateway, reason):
    wait_until(lambda: reason in gateway.readiness(STORE).text, f"the reason '{reason}'")
    assert gateway.readiness(STORE).status == 503


def assert_refuses_in_time(gateway, client):
    began = time.monotonic()
    sequence = client.send_submit("refused-smpp")
    assert gateway.sendsms(text="refused-http").status == 503
    assert client.response(sequence).status != smpp.ESME_ROK
    assert time.monotonic() - began < 5
    wait_until(lambda: not gateway.is_ready("ingress"), "ingress to be unready", timeout=5)
    storage = checks(gateway)["sendium-sms-storage"]
    assert (storage["status"], storage["data"]["pending"]) == ("DOWN", "postgresql")


def assert_start_fails(gateway, *phrases):
    gateway.write()
    assert gateway.spawn(STORE).wait() != 0
    for phrase in phrases:
        assert phrase in gateway.log(STORE)


def another_gateway(gateway, smsc, postgres):
    """Like `gateway`, with directories and ports of its own."""
    other = Gateway(gateway.sandbox).use_profile(ALL, postgres)
    other.conf, other.data = (path.with_suffix(".other") for path in (other.conf, other.data))
    other.settings["sendium.storage.file.path"] = other.data
    other.add_provider("upstream", smsc)
    return other


@pytest.mark.parametrize("begin, end", [
    pytest.param(PostgresServer.stop, PostgresServer.start, id="stopped"),
    pytest.param(PostgresServer.freeze, PostgresServer.thaw, id="frozen"),
    pytest.param(lambda server: server.stop(immediately=True), PostgresServer.start, id="crashed"),
])
@pytest.mark.threads
def test_an_outage_under_load_refuses_in_time_loses_nothing_and_ends_by_itself(
        gateway, smsc, own_postgres, begin, end):
    gateway.use_profile(ALL, own_postgres).start()
    client = gateway.bind()
    load = HttpLoad(gateway, connections=8)
    load.wait_for_more(300)

    begin(own_postgres.server)
    assert_refuses_in_time(gateway, client)
    load.close()
    end(own_postgres.server)

    gateway.wait_ready()
    gateway.send(text="afterwards")
    assert client.submit("afterwards-smpp").status == smpp.ESME_ROK
    smsc.wait_for_texts([*load.acknowledged, "afterwards", "afterwards-smpp"])
    wait_until_empty(gateway)
    assert max(smsc.texts().values()) == 1
    assert own_postgres.sql("SELECT count(*) FROM pending") == "0"
    for secret in (own_postgres.password, "load-1"):
        assert secret not in gateway.log(STORE)


@pytest.mark.threads
def test_a_store_that_starts_before_its_server_waits_for_it(gateway, smsc, own_postgres):
    own_postgres.server.stop()
    gateway.use_profile(ALL, own_postgres).start(ready=False)
    wait_down(gateway, "cannot connect to PostgreSQL")
    assert gateway.sendsms().status == 503

    own_postgres.server.start()

    gateway.wait_ready()
    gateway.send(text="afterwards")
    assert smsc.wait_for_texts(["afterwards"]) == {"afterwards": 1}


@pytest.mark.parametrize("fate, sent", [("lost", 0), ("unanswered", 1), ("delayed", 0)])
@pytest.mark.threads
def test_a_commit_that_is_cut_off_is_refused_and_recovery_finds_its_fate(
        gateway, smsc, sandbox, postgres, fate, sent):
    cutter = sandbox.own(CommitCutter(sandbox.port(), postgres.port, b"doomed", fate))
    postgres.port = cutter.port
    gateway.use_profile(ALL, postgres).start()
    client = gateway.bind()
    gateway.send(text="before")

    began = time.monotonic()
    assert gateway.sendsms(text="doomed").status == 503
    assert time.monotonic() - began < 5 and cutter.down
    assert_refuses_in_time(gateway, client)
    cutter.down = False

    gateway.wait_ready()
    cutter.deliver_delayed()  # to a session that recovery must have ended
    gateway.send(text="afterwards")
    wait_until_empty(gateway)
    assert smsc.texts() == Counter(before=1, doomed=sent, afterwards=1)
    assert postgres.sql("SELECT count(*) FROM pending") == "0"


def test_a_full_disk_refuses_until_there_is_room(gateway, smsc, postgres):
    gateway.use_profile(ALL, postgres).start()
    client = gateway.bind()

    postgres.sql("""
        CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN RAISE disk_full; END $$;
        CREATE TRIGGER no_room BEFORE INSERT ON ledger EXECUTE FUNCTION no_room();""")
    assert_refuses_in_time(gateway, client)
    wait_down(gateway, "the disk of the PostgreSQL server is full")
    postgres.sql("DROP FUNCTION no_room CASCADE")

    gateway.wait_ready()
    gateway.send(text="afterwards")
    wait_until_empty(gateway)
    assert smsc.texts() == {"afterwards": 1}


def test_messages_flow_over_tls(gateway, smsc, own_postgres):
    certificate = own_postgres.server.enable_tls()
    gateway.use_profile(ALL, own_postgres).settings["sendium.storage.postgresql.url"] += (
        f"?sslmode=verify-full&sslrootcert={certificate}")
    gateway.start()

    load = HttpLoad(gateway, count=2000, connections=128).wait()

    assert len(load.acknowledged) == 2000, str(load)
    assert smsc.wait_for_texts(load.acknowledged).total() == 2000


def test_a_second_owner_is_refused_until_the_first_is_killed(gateway, smsc, postgres):
    gateway.use_profile(ALL, postgres).start()
    second = another_gateway(gateway, smsc, postgres)

    assert_start_fails(second, "another process owns the PostgreSQL schema", postgres.name)

    HttpLoad(gateway, connections=8).wait_for_more(100)
    assert "storage failed" not in gateway.log(STORE)
    gateway.kill(STORE)
    second.start(STORE)


def test_a_vanished_owner_is_succeeded_within_15_s_and_cannot_come_back(gateway, smsc, postgres):
    gateway.use_profile(ALL, postgres).start(STORE, "ingress")
    gateway.send(text="inherited")
    gateway[STORE].signal(signal.SIGSTOP)
    began = time.monotonic()

    successor = another_gateway(gateway, smsc, postgres).start(STORE)

    assert time.monotonic() - began < 15
    successor.start("router", "dispatcher")
    wait_until_empty(successor)
    successor.stop()
    gateway[STORE].signal(signal.SIGCONT)
    assert gateway[STORE].wait() != 0
    assert "another process has taken over" in gateway.log(STORE)
    assert smsc.texts() == {"inherited": 1}


def test_an_owner_that_still_has_its_lock_cannot_write_under_another_epoch(gateway, postgres):
    gateway.use_profile(ALL, postgres).start(STORE, "ingress")
    load = HttpLoad(gateway, connections=4)
    load.wait_for_more(100)

    stored = postgres.sql("UPDATE owner SET epoch = epoch + 1; " + PENDING_COUNT)

    assert gateway[STORE].wait() != 0
    assert "lost its ownership" in gateway.log(STORE)
    assert postgres.sql(PENDING_COUNT) == stored


def test_a_newer_schema_is_refused_and_left_alone(gateway, postgres):
    gateway.use_profile(ALL, postgres).start(STORE).stop()
    epoch = postgres.sql("INSERT INTO migrations VALUES (99); SELECT epoch FROM owner")

    assert_start_fails(gateway, "version 99, newer than this program's")

    assert postgres.sql("SELECT epoch FROM owner") == epoch


@pytest.mark.parametrize("damage, named", [("DROP INDEX pending_schedule", "pending_schedule"),
                                           ("ALTER TABLE outbox DROP attempts", "attempts")])
def test_a_schema_that_lacks_something_keeps_readiness_down(gateway, postgres, damage, named):
    gateway.use_profile(ALL, postgres).start(STORE).stop()
    postgres.sql(damage)

    gateway.start(STORE, ready=False)

    wait_down(gateway, named)


def test_a_schema_that_vanishes_is_not_made_again(gateway, own_postgres):
    gateway.use_profile(ALL, own_postgres).start(STORE)
    own_postgres.server.stop()
    gateway[STORE].wait_for_log("cannot connect")
    gateway[STORE].signal(signal.SIGSTOP)
    own_postgres.server.start()
    own_postgres.sql(f"DROP SCHEMA {own_postgres.name} CASCADE")

    gateway[STORE].signal(signal.SIGCONT)

    wait_down(gateway, "schema is missing")
    assert own_postgres.sql("SELECT current_schema()") == ""


def test_a_damaged_record_is_quarantined_and_the_others_flow(gateway, smsc, postgres):
    gateway.use_profile(ALL, postgres).start(STORE, "ingress")
    _, damaged, _ = (gateway.send(text=text) for text in ("first", "damaged", "last"))
    gateway.stop()
    postgres.sql("UPDATE pending SET envelope = overlay(envelope PLACING 'D' FROM"
                 f" position('damaged' IN envelope)) WHERE id = '{damaged}'")

    gateway.start()

    wait_until_empty(gateway)
    assert smsc.texts() == {"first": 1, "last": 1}
    assert postgres.sql("SELECT id FROM quarantine") == damaged
    assert gateway.metric(STORE, "sendium_sms_quarantined_total") == 1
    assert damaged in gateway.log(STORE) and gateway.is_ready(STORE)


@pytest.mark.parametrize("profile, chosen_by", [("file/file/file", "setting"),
                                                ("memory/memory/memory", "setting"),
                                                ("memory/memory/memory", "Sendium's variables")])
def test_receipts_in_postgresql_outlive_a_kill_under_another_profile(
        gateway, smsc, callbacks, postgres, profile, chosen_by):
    if chosen_by == "setting":
        gateway.use_profile(profile, postgres, dlr="postgresql")
    else:
        gateway.use_profile(profile).settings["sendium.storage.postgresql.schema"] = postgres.name
        gateway.env = {
            "SENDIUM_DLR_POSTGRESQL_JDBC_URL": "jdbc:" + postgres.url.replace("sendium@", ""),
            "SENDIUM_DLR_POSTGRESQL_USERNAME": "sendium",
            "SENDIUM_DLR_POSTGRESQL_PASSWORD": postgres.password,
            "SENDIUM_DLR_POSTGRESQL_POOL_MAX_SIZE": 10}
    smsc.receipts = None
    gateway.start()
    assert checks(gateway)["sendium-dlr-storage"]["data"]["backend"] == "postgresql"
    sent = gateway.send({"dlr-url": callbacks.url()})
    wait_until(lambda: postgres.sql("SELECT id FROM correlations") == sent, "the correlation")
    assert postgres.sql(PENDING_COUNT) == "0"

    gateway.kill(STORE)
    gateway.start(STORE).wait_ready()
    smsc.send_receipt(smsc.messages[0])

    assert callbacks.wait_for(1)[-1].query == {"id": sent, "status": "1"}
    assert len(smsc.messages) == 1


def test_a_careless_server_earns_a_warning_and_commits_are_synchronous_still(gateway, sandbox):
    postgres = sandbox.own(PostgresServer(fsync="off", synchronous_commit="off")).new_schema()
    gateway.use_profile(ALL, postgres).start(STORE, "ingress")
    postgres.sql("ALTER TABLE ledger ADD mode text DEFAULT current_setting('synchronous_commit')")

    gateway.send()

    assert postgres.sql("SELECT mode FROM ledger WHERE name = 'pending'") == "on"
    assert postgres.sql("SHOW synchronous_commit") == "off"
    assert "fsync=off" in gateway.log(STORE)


def test_an_idle_store_probes_without_writing(gateway, own_postgres):
    gateway.use_profile(ALL, own_postgres).start(STORE)
    next_transaction = "SELECT pg_snapshot_xmax(pg_current_snapshot())"
    before, probes = own_postgres.sql(next_transaction), set()

    def probed_for_two_seconds():
        probes.add(own_postgres.sql("SELECT date_trunc('second', query_start) FROM pg_stat_activity"
                                    " WHERE application_name = 'sendium'"))
        return len(probes) > 2
    wait_until(probed_for_two_seconds)

    assert own_postgres.sql(next_transaction) == before


@pytest.mark.parametrize("password", ["hun%ter2", "hun@ter2", "hun/ter2"])
def test_a_malformed_url_stops_the_start_without_being_quoted(gateway, postgres, password):
    gateway.use_profile(ALL, postgres).settings["sendium.storage.postgresql.url"] = (
        postgres.url.replace("@", f":{password}@"))

    assert_start_fails(gateway, "sendium.storage.postgresql.url is not")

    assert "hun" not in gateway.log(STORE) and "ter2" not in gateway.log(STORE)


def test_a_wrong_password_is_named_and_not_shown(gateway, postgres):
    postgres.password = "wrong-guess"

    gateway.use_profile(ALL, postgres).start(STORE, ready=False)

    wait_down(gateway, "password authentication failed")
    assert "wrong-guess" not in gateway.log(STORE) + gateway.readiness(STORE).text


@pytest.mark.parametrize("published", ["before the first start", "afterwards"])
def test_a_publication_of_all_tables_stops_nothing(gateway, smsc, own_postgres, published):
    gateway.use_profile(ALL, own_postgres).add_provider("upstream", smsc)
    if published == "afterwards":
        gateway.start().stop()
    own_postgres.sql("CREATE PUBLICATION everything FOR ALL TABLES", user="postgres")

    gateway.start().send()
    smsc.wait_for(1)
    gateway.restart(STORE)

    assert own_postgres.sql(
        "SELECT count(*) FROM pg_class WHERE relnamespace = current_schema()::regnamespace"
        " AND relkind = 'r' AND relreplident != 'f' AND NOT EXISTS"
        " (SELECT FROM pg_index WHERE indrelid = pg_class.oid AND indisprimary)") == "0"
