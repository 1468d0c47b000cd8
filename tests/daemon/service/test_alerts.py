import asyncio
import email
import email.policy
import socket
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from services import Webhook

from helpers import small_plate, station_of, write_station
from toneburst.daemon.cli.main import main
from toneburst.daemon.monitoring.alarms import raise_alarm
from toneburst.daemon.service.alerts import AlertLink
from toneburst.daemon.service.delivery import with_alerts
from toneburst.daemon.service.settings import Alert
from toneburst.daemon.station.loading import load_station
from toneburst.daemon.store.writer import Store
from toneburst.models.errors import BadInput


def receive_mail(server):
    with server.accept()[0] as client, client.makefile("rb") as lines:
        client.sendall(b"220 ready\r\n")
        while not (line := lines.readline().upper()).startswith(b"QUIT") and line:
            if line.startswith(b"DATA"):
                client.sendall(b"354 go on\r\n")
                text = b"".join(iter(lines.readline, b".\r\n"))
            client.sendall(b"250 ok\r\n")
        client.sendall(b"221 bye\r\n")
    return email.message_from_bytes(text, policy=email.policy.default)


def test_mail_tells_only_of_what_was_asked_for(tmp_path, opened):
    store, server = opened(Store(tmp_path)), opened(socket.create_server(("127.0.0.1", 0)))
    server.settimeout(120)
    raise_alarm(store, None, "equipment", "disk", "the disk is filling")
    raise_alarm(store, store.series("plate", "measured"), "damage", "indication", "a <b>pit</b>")
    port = server.getsockname()[1]
    secret = tmp_path / "mail.secret"
    secret.write_text(f"mailto://127.0.0.1:{port}?from=a@example.test&to=b@example.test\n")
    link = AlertLink(station_of(small_plate()), Alert(name="me", url_file=secret, about=["damage"]))
    with ThreadPoolExecutor() as pool:
        mail = pool.submit(receive_mail, server)
        for event in store.events():
            asyncio.run(link.send(store, event))
    assert mail.result()["subject"] == "plate (measured): damage alarm 2 raised: a <b>pit</b>"


@pytest.mark.parametrize(
    "service",
    [
        {"fleet": "nats://me:hunter2@127.0.0.1"},
        {"alerts": "http://127.0.0.1/hunter2"},
        {"alerts": ["http://127.0.0.1/hunter2"]},
        {"alerts": [{"url": "http://127.0.0.1/hunter2"}]},
        {"alerts": [{"name": "a", "url:http://127.0.0.1/hunter2": None}]},
        {"alerts": [{"name": "a", "url_file": "http://127.0.0.1/hunter2"}]},
        {"alerts": [{"name": "a", "url": "nonsense://hunter2"}]},
    ],
)
def test_a_refusal_never_repeats_an_address(tmp_path, service):
    with pytest.raises(BadInput) as refusal:
        station = load_station(write_station(tmp_path, small_plate(service=service)))
        AlertLink(station, station.service.alerts[0])
    assert "hunter2" not in str(refusal.value)


def test_a_scan_without_a_service_sends_its_alerts_and_keeps_what_fails(tmp_path, opened, caplog):
    hook, store = opened(Webhook()), opened(Store(tmp_path))
    station = station_of(small_plate(service={"alerts": [{"name": "desk", "url": hook.url}]}))
    for key, status in (("a", 200), ("b", 500), ("c", 200)):
        hook.status = status
        finding = partial(raise_alarm, store, None, "damage", key, "a pit")
        with_alerts(station, SimpleNamespace(store=store), finding)
    assert [it["alarm"]["key"] for it in hook.received] == ["a", "b", "c"]
    assert "nothing reaches alert desk" in caplog.text


def test_addresses_can_be_tried_without_an_alarm(tmp_path, opened):
    up, down = opened(Webhook()), opened(Webhook())
    down.status = 404
    alerts = [{"name": "down", "url": f"{down.url}/hunter2"}, {"name": "up", "url": up.url}]
    file = write_station(tmp_path, small_plate(service={"alerts": alerts}))
    done = CliRunner().invoke(main, ["alert", str(file)])
    assert (done.exit_code, [it["type"] for it in up.received]) == (1, ["test"])
    assert "alert down: it answered with HTTP status 404" in done.output
    assert "hunter2" not in done.output
