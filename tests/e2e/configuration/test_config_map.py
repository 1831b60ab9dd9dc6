"""Reloading from a directory that is updated as Kubernetes updates a ConfigMap or a Secret."""

import shutil
import tempfile
from pathlib import Path

from harness import SERVICES, wait_until


def publish(gateway, volume):
    """Each file is a link through `..data`, which is swapped. No file's own name is touched."""
    gateway.conf = Path(tempfile.mkdtemp(prefix="..", dir=volume))
    gateway.write()
    data = volume / "..data"
    previous = data.resolve() if data.exists() else None
    (volume / "..data_tmp").symlink_to(gateway.conf.name)
    (volume / "..data_tmp").replace(data)
    if previous:
        shutil.rmtree(previous)
    else:
        for path in data.iterdir():
            (volume / path.name).symlink_to(f"..data/{path.name}")
    gateway.conf = volume


def reloads(gateway, outcome):
    return [gateway.metric(service, "sendium_config_reloads_total", outcome=outcome)
            for service in SERVICES]


def test_every_service_follows_each_swap_without_a_signal(gateway, new_smsc):
    volume = gateway.conf
    volume.mkdir()
    publish(gateway, volume)
    gateway.start()

    for swap in range(1, 4):
        provider, old_password = new_smsc(), gateway.credentials[0]["password"]
        gateway.add_provider(f"provider{swap}", provider)
        gateway.routes = [f"provider{swap}::default:"]
        gateway.credentials[0]["password"] = f"password-{swap}"
        publish(gateway, volume)

        wait_until(lambda: reloads(gateway, "success") == [swap] * 4, f"reload {swap}")
        assert gateway.sendsms(password=old_password).status == 401
        gateway.send(password=f"password-{swap}", text=f"after swap {swap}")
        assert provider.wait_for(1)[0].text == f"after swap {swap}"
    assert reloads(gateway, "error") == [0] * 4
