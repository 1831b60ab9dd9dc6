"""PostgreSQL's failover, set up as docs/deployment.md says."""

from harness import HttpLoad, PostgresServer, wait_until
from harness.storage import wait_until_settled


def test_promoting_a_synchronous_standby_under_load_loses_and_repeats_nothing(
        sandbox, gateway, smsc, own_postgres):
    primary = own_postgres.server
    standby = sandbox.own(PostgresServer(standby_of=primary)).new_schema()
    own_postgres.sql("ALTER SYSTEM SET synchronous_standby_names = '*'; SELECT pg_reload_conf()",
                     user="postgres")
    wait_until(lambda: own_postgres.sql("SELECT sync_state FROM pg_stat_replication",
                                        user="postgres") == "sync", "the standby to be synchronous")
    gateway.use_profile("postgresql/postgresql/postgresql", own_postgres)
    gateway.settings["sendium.storage.postgresql.url"] = (
        f"postgresql://sendium@127.0.0.1:{standby.port},127.0.0.1:{primary.port}/sendium")
    load = HttpLoad(gateway.start(), connections=8)
    load.wait_for_more(500)

    primary.stop(immediately=True)
    wait_until(lambda: not gateway.is_ready("ingress"), "readiness to go down")
    standby.sql("SELECT pg_promote()", user="postgres")
    load.wait_for_more(500)

    load.close()
    wait_until_settled(gateway)
    arrived = smsc.texts()
    assert set(load.acknowledged) <= set(arrived) and set(arrived.values()) == {1}
