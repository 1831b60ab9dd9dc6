"""Every later version opens the databases in stored/, and finishes all the work in them."""

from collections import Counter
from pathlib import Path

import pytest

from harness import stored, wait_until
from harness.storage import ENGINES, recovery_summary, wait_for_depths, wait_until_settled

VERSIONS = sorted((Path(__file__).parents[1] / "stored").iterdir())


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
def test_a_stored_database_is_delivered_whole(gateway, smsc, new_smsc, postgres, folder, engine):
    ids = stored.restore(engine, folder, gateway, postgres)
    other, archive = new_smsc(), new_smsc()
    gateway.add_provider("other", other)
    gateway.add_provider("archive", archive)
    gateway.routes = ["other::default:"]

    gateway.start()

    restored = {"pending": 6, "router-queue": 1, "routed-work": 3, "receipts": 4}
    assert restored.items() <= recovery_summary(gateway).items()
    wait_for_depths(gateway, 1, 0, 0)
    client = gateway.bind()
    ids["second half"] = stored.submit(client, "second half", part=2)
    stored.send_receipt(smsc, "awaited", "DELIVRD")

    wait_until_settled(gateway)
    assert sorted((message.text, message.destination) for message in smsc.messages) == [
        ("copied", "306900000001"), ("filtered", "00306900000001"), ("routed", "306900000001")]
    assert other.texts() == Counter(["selected", "waiting", "first half", "second half"])
    assert not archive.messages
    told = [(message.receipt["id"], message.receipt["stat"]) for message in client.delivered]
    assert sorted(told) == sorted(
        (id, "UNDELIV" if text == "reported" else "DELIVRD") for text, id in ids.items())

    # The unmatched receipt is older than any outcome that can still come, so it can only end.
    assert gateway.metric("stage-store", "sendium_dlr_records", kind="unmatched") == 1
    gateway.settings["sendium.dlr.unmatched-timeout"] = "1s"
    gateway.restart("stage-store")
    wait_until(lambda: gateway.metric("stage-store", "sendium_dlr_dropped_total") == 1,
               "the unmatched receipt to be dropped")
