"""One service for the whole file, since each start loads torch."""

import json
import os
import signal
import socket
import subprocess
import threading
from contextlib import ExitStack, closing, contextmanager
from types import SimpleNamespace

import httpx
import pytest
import zmq
from prometheus_client.parser import text_string_to_metric_families
from services import NATS_SERVER, Broker, Webhook, rows, serving, until

from helpers import run, run_json, small_plate, station_of, write_station
from toneburst.daemon.cli.status_view import status_of
from toneburst.daemon.client import Client, commands
from toneburst.daemon.host import instrument_holder
from toneburst.daemon.monitoring.alarms import raise_alarm
from toneburst.daemon.service.changes import Acknowledgement, Clearing
from toneburst.daemon.service.delivery import FORWARDED, key_of
from toneburst.daemon.service.fleet import list_stations
from toneburst.daemon.service.station_file import StationWatch
from toneburst.daemon.simulation.benches import StationBench
from toneburst.daemon.station.loading import load_station
from toneburst.daemon.subscription import Subscription
from toneburst.drivers.simulated.ports import TcpPort
from toneburst.models.errors import BadInput, ToneburstError

PATHS = 18
SECRET = "hunter2-in-the-path"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    it = SimpleNamespace(data=folder / "data", hook=Webhook())
    alert = {"name": "desk", "url": f"{it.hook.url}/{SECRET}"}
    it.values = small_plate(
        3,
        service={"retry_s": 0.3, "alerts": [alert]},
        acquisition__shots=3,
        instruments__recovery__reconnect_s=0,
        campaigns=[{"name": "edge", "paths": ["E1-*"], "shots": 4}],
    )
    with ExitStack() as stack:
        stack.callback(it.hook.close)
        it.bench = stack.enter_context(closing(StationBench(station_of(it.values))))
        it.scope = TcpPort(it.bench.devices["scope"])
        changes = {"scope": {"address": it.scope.address}, "source": {"timeout_s": 2}}
        instruments = it.bench.instruments.changed(changes)
        it.values["instruments"] = instruments.model_dump(mode="json")
        it.file = write_station(folder, it.values)

        it.notices, systemd = [], socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        stack.enter_context(systemd).bind("")
        stack.callback(systemd.shutdown, socket.SHUT_RD)
        heard = iter(lambda: systemd.recv(4096).decode(), "")
        threading.Thread(target=it.notices.extend, args=[heard], daemon=True).start()
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setenv("NOTIFY_SOCKET", "@" + systemd.getsockname()[1:].decode())
        patch.setenv("WATCHDOG_USEC", "1000000")
        patch.setattr("toneburst.daemon.service.loop._TICK_S", 0.2)

        served = stack.enter_context(
            serving(load_station(it.file), it.data, watch=StationWatch(it.file))
        )
        it.service, it.url, it.token = served.service, served.url, served.token
        it.client = stack.enter_context(Client.of(it.data))
        yield it


@contextmanager
def settings(site, **changes):
    """Other service settings, without the wait for a reload."""
    station = site.service.station
    site.service.station = station.model_copy(
        update={"service": station.service.model_copy(update=changes)}
    )
    yield
    site.service.station = station


def start_and(site, act):
    """Starts a scan, and acts on the coordinator's thread once its first step is stored."""
    acted = threading.Event()

    def listen(event):
        if event.type == "step_measured" and not acted.is_set():
            acted.set()
            act()

    site.service.listeners.append(listen)
    run_id = site.client.run_now().id
    assert acted.wait(300)
    return run_id


def status_when(site, test):
    return until(lambda: test(status := site.client.status()) and status, pause_s=0.15)


def assert_ends_whole(site, run_id):
    ended = site.client.wait(run_id)
    assert (ended.state, ended.explanation) == ("done", None)
    steps = rows(site.data, "SELECT step FROM waveforms WHERE scan = ? ORDER BY id", ended.scan)
    assert steps == [(number,) for number in range(PATHS)]
    assert status_when(site, lambda it: it.state == "idle").equipment.faults == {}
    return ended.scan


def reload(site, values):
    before = site.service.last_event_id
    write_station(site.file.parent, values)
    until(lambda: any(it.type == "station_reloaded" for it in site.client.events(before)), 120, 0.1)


def source_is_on(site):
    return site.bench.bench.beam(site.bench.bench.clock.now_s() + 1) > 0


@contextmanager
def firing(site):
    """A run whose shutter stays open, since the scope gets no trigger."""
    site.bench.bench.faults.add("sync_unplugged")
    run_id = site.client.run_now().id
    until(lambda: source_is_on(site))
    yield run_id
    site.bench.bench.faults.discard("sync_unplugged")


def test_systemd_hears_that_it_is_ready_and_alive(site):
    until(lambda: {"READY=1", "STATUS=idle"} <= set(site.notices))
    site.notices.clear()
    until(lambda: "WATCHDOG=1" in site.notices)


def test_a_campaign_runs_in_its_own_series_and_scan_joins_the_queue(site):
    edge = site.client.wait(site.client.run_now("edge").id)
    (whole,) = run_json("scan", site.file, "--data", site.data)["scans"]
    assert [it["path"] for it in site.client.scan(edge.scan)["paths"]] == [
        "E1-R1",
        "E1-R2",
        "E1-R3",
    ]
    assert len(whole["paths"]) == PATHS
    first = site.client.scans(limit=1)
    (second,) = site.client.scans(limit=1, before=first.next_before).scans
    assert (second.campaign, second.source) == ("edge", "simulated")
    assert second.series != first.scans[0].series
    assert site.client.status().campaigns[0].expected_duration_s == edge.duration_s
    with pytest.raises(BadInput, match="choose from: edge"):
        site.client.run_now("middle")


def test_pausing_holds_a_scan_and_a_trace_stores_nothing(site):
    run_id = start_and(site, site.service.controls.pause)
    held = status_when(site, lambda it: it.state == "paused")
    assert not source_is_on(site)
    (trace,) = site.client.trace("E2-R2")
    assert (len(trace.volts), trace.quality.fault) == (6000, None)
    assert site.client.status().current_scan == held.current_scan
    site.client.resume()
    assert assert_ends_whole(site, run_id) == held.current_scan.id


def test_a_scan_too_old_to_be_one_measurement_starts_anew(site):
    run_id = start_and(site, site.service.controls.pause)
    old = status_when(site, lambda it: it.state == "paused").current_scan.id
    with settings(site, resume_within_s=0.001):
        closed = status_when(site, lambda it: not it.current_scan).last_scan
    assert (closed.id, closed.state) == (old, "aborted")
    assert closed.condition != "healthy"
    site.client.resume()
    assert assert_ends_whole(site, run_id) == old + 1


def test_cancelling_keeps_what_was_measured(site):
    controls = site.service.controls
    run_id = start_and(site, lambda: controls.cancel(controls.in_hand.id))
    last = status_when(site, lambda it: not it.current_scan).last_scan
    assert (site.client.run(run_id).state, last.state) == ("cancelled", "aborted")
    assert 1 <= len(site.client.scan(last.id)["paths"]) < PATHS


def test_safe_pauses_the_queue(site):
    run("safe", site.file)
    status_when(site, lambda it: it.state == "paused")
    run_id = site.client.run_now("edge").id
    site.client.resume()
    assert site.client.wait(run_id).state == "done"


def test_an_instrument_that_goes_off_is_waited_for(site):
    run_id = start_and(site, site.scope.close)
    status = status_when(site, lambda it: any(alarm.key == "offline" for alarm in it.alarms))
    assert "scope" in status_of(site.data).equipment.faults["offline"]
    assert status.state == "waiting"
    assert httpx.get(f"{site.url}/health").status_code == 503
    site.scope = TcpPort(site.bench.devices["scope"], int(site.scope.address.split("::")[2]))
    assert assert_ends_whole(site, run_id) == status.current_scan.id
    assert httpx.get(f"{site.url}/health").status_code == 200


def test_a_hung_instrument_shows_and_starves_the_watchdog(site):
    with settings(site, stalled_after_s=0.2), ExitStack() as hung:
        frozen, thaw = threading.Event(), threading.Event()

        def hang():
            with site.bench.bench.lock:
                frozen.set()
                thaw.wait()

        hung.callback(thaw.set)
        run_id = start_and(site, lambda: threading.Thread(target=hang).start() or frozen.wait())
        status_when(site, lambda it: (it.quiet_s or 0) > 0.5)
        site.notices.clear()
        status = status_when(site, lambda it: (it.quiet_s or 0) > 1)
        assert "WATCHDOG=1" not in site.notices
        status_when(site, lambda it: any(alarm.key == "stalled" for alarm in it.alarms))
        assert status.current_scan.steps_measured < PATHS
    assert_ends_whole(site, run_id)


def test_a_stopped_worker_shows_as_paths_that_wait_to_be_judged(site):
    worker = site.client.status().equipment.processes["analysis"]
    run_id = start_and(site, lambda: os.kill(worker, signal.SIGSTOP))
    status = status_when(site, lambda it: it.current_scan.steps_measured == PATHS)
    assert (status.current_scan.steps_judged, status.current_scan.condition) == (0, None)
    os.kill(worker, signal.SIGCONT)
    assert_ends_whole(site, run_id)


def test_a_disk_that_refuses_writes_holds_the_scan(site):
    store = site.service.store
    run_id = start_and(site, lambda: store.rows("PRAGMA max_page_count = 1"))
    status = status_when(site, lambda it: it.state == "waiting")
    assert "disk is full" in status.equipment.faults["store"]
    assert status.current_scan.steps_measured < PATHS
    site.service.call(lambda _: store.rows("PRAGMA max_page_count = 1000000"))
    assert assert_ends_whole(site, run_id) == status.current_scan.id


def test_a_filling_disk_raises_an_alarm_and_then_stops_scans(site, monkeypatch):
    def leave_free(megabytes):
        monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=megabytes * 1e6))

    leave_free(1000)
    status_when(site, lambda it: any(alarm.key == "disk" for alarm in it.alarms))
    leave_free(100)
    status_when(site, lambda it: it.state == "waiting")
    run_id = site.client.run_now("edge").id
    assert site.service.call(lambda _: site.service.controls.in_hand) is None
    assert "scans are stopped" in site.client.status().detail
    monkeypatch.undo()
    assert site.client.wait(run_id).state == "done"
    status_when(site, lambda it: not it.equipment.faults)


def test_subscribers_that_never_read_hold_up_nothing_and_gaps_are_filled(site, opened):
    def burst(store):
        with store.transaction():
            for _ in range(3000):
                store.add_event(None, "filler", text="x" * 5000)

    start = site.service.last_event_id
    paused = opened(Subscription(site.client, backlog=1))
    deaf = opened(socket.create_connection(("127.0.0.1", httpx.URL(site.url).port)))
    deaf.sendall(b"GET /api/events?after=0 HTTP/1.1\r\nHost: localhost\r\n\r\n")
    site.service.call(burst)
    assert status_of(site.data).last_event == start + 3000
    assert [next(paused).id for _ in range(3000)] == list(range(start + 1, start + 3001))
    assert paused.recovered > 0


def test_a_slow_joiner_misses_nothing_and_a_plain_subscriber_can_count(site, opened):
    start = site.service.last_event_id

    def say():
        site.service.call(lambda store: store.add_event(None, "hello"))

    say()
    late = opened(Subscription(site.client, after=start))
    say()
    assert [next(late).id, next(late).id] == [start + 1, start + 2]
    with zmq.Context() as context, context.socket(zmq.SUB) as plain:
        plain.subscribe(b"hello")
        plain.connect(site.client.status().events_address)
        until(lambda: say() or plain.poll(50))
        assert json.loads(plain.recv_multipart()[1])["id"] > start + 2


def test_server_sent_events_resume_from_an_id(site):
    last = site.service.last_event_id
    with httpx.stream(
        "GET",
        f"{site.url}/api/events?after=0",
        headers={"Last-Event-ID": str(last - 1)},
        timeout=60,
    ) as reply:
        ids = (line for line in reply.iter_lines() if line.startswith("id:"))
        assert next(ids) == f"id: {last}"
        site.service.call(lambda store: store.add_event(None, "hello"))
        assert next(ids) == f"id: {last + 1}"


def test_alerts_wait_for_their_address_and_no_secret_leaks(site, caplog):
    caplog.set_level("INFO")
    site.hook.status = 500
    series = site.service.call(lambda store: store.series("plate", "simulated"))
    alarm = site.service.call(lambda store: raise_alarm(store, series, "damage", "test", "a pit"))
    status_when(site, lambda it: "500" in it.equipment.faults.get("outbox:alert desk", ""))
    with commands(site.data) as service:
        assert service.acknowledge(alarm.id, Acknowledgement(by="me")).acknowledged_by == "me"
        assert service.clear(alarm.id, Clearing(by="me", because="ground out")).cleared_at
    site.hook.status = 200
    status_when(site, lambda it: not it.equipment.faults)
    assert [it["text"] for it in site.hook.received if it["alarm"]["id"] == alarm.id] == [
        f"plate (simulated): damage alarm {alarm.id} {change}: a pit"
        for change in ("raised", "acknowledged", "cleared")
    ]
    # Closing these files in the service's own process would drop SQLite's locks on them.
    written = subprocess.check_output(["cat", *site.data.glob("toneburst.sqlite*")])
    for secret in (SECRET, site.token):
        assert secret not in caplog.text
        assert secret.encode() not in written
    assert (site.data / "token").stat().st_mode & 0o077 == 0


def test_a_reload_sends_no_alert_again(site):
    def keys():
        return [it["alarm"]["key"] for it in site.hook.received]

    def alert_about(key):
        site.service.call(lambda store: raise_alarm(store, None, "damage", key, key))
        until(lambda: key in keys())
        until(lambda: site.service.call(is_all_sent))

    def is_all_sent(store):
        return not store.events_of(FORWARDED, store.recall(key_of("alert desk")))

    alert_about("before the reload")
    sent = keys()
    reload(site, site.values)
    alert_about("after the reload")
    assert keys() == [*sent, "after the reload"]


def test_every_command_needs_the_token_and_metrics_parse(site):
    routes = httpx.get(f"{site.url}/api/openapi.json").json()["paths"]
    posts = [route for route, methods in routes.items() if "post" in methods]
    assert {"/api/runs", "/api/trace", "/api/arm", "/api/baselines"} <= set(posts)
    with httpx.Client(base_url=site.url) as http:
        assert {http.post(route).status_code for route in posts} == {401}
        assert http.get("/api/scans/99999999999999999999").status_code == 404
        families = text_string_to_metric_families(http.get("/metrics").text)
    (stored,) = next(it for it in families if it.name == "toneburst_scans_stored").samples
    assert stored.labels == {"station": "plate", "source": "simulated"}
    assert stored.value == site.client.status().scans


def test_a_real_laser_waits_for_arming_unless_someone_is_there(site, monkeypatch):
    # The shutter alone passes for real, as when someone rehearses with a simulated scope.
    monkeypatch.setattr("toneburst.drivers.simulated.sc10.SIMULATED", "")
    with pytest.raises(ToneburstError, match="not armed"):
        site.client.trace("E1-R1")
    with firing(site) as run_id:
        site.client.disarm()
        assert not source_is_on(site)
    held = status_when(site, lambda it: "needs arming" in it.detail)
    assert held.armed is False
    assert held.current_scan.steps_measured < PATHS
    site.client.arm("me")
    assert_ends_whole(site, run_id)
    site.client.disarm()

    site.client.pause()
    kept_waiting = site.client.run_now("edge").id
    site.client.resume()
    status_when(site, lambda it: "needs arming" in it.detail)
    assert site.client.cancel(kept_waiting).scan is None

    often = {"name": "often", "every_s": 3600, "paths": ["E1-R1"]}
    reload(site, site.values | {"campaigns": [often]})
    (scheduled,) = status_when(site, lambda it: "needs arming" in it.detail).queue
    assert (scheduled.campaign, scheduled.scan) == ("often", None)
    site.client.arm("me")
    assert site.client.wait(scheduled.id).state == "done"
    reload(site, site.values)
    assert site.client.status().armed is False


@pytest.mark.parametrize(
    ("change", "complaint"),
    [({"campaign": []}, "is not a setting"), ({"analysis": {"band_hz": [8e5, 1e6]}}, "the model")],
)
def test_a_bad_station_file_is_refused_and_the_old_one_stays(site, change, complaint):
    before = site.client.status().fingerprint
    write_station(site.file.parent, site.values | change)
    status = status_when(site, lambda it: "station_file" in it.equipment.faults)
    assert complaint in status.equipment.faults["station_file"]
    assert status.fingerprint == before
    reload(site, site.values)
    assert not site.client.status().equipment.faults


def test_a_file_that_changes_during_a_pause_is_the_one_that_runs(site):
    site.client.pause()
    write_station(site.file.parent, site.values | {"analysis": {"band_hz": [8e5, 1e6]}})
    status_when(site, lambda it: "station_file" in it.equipment.faults)
    assert instrument_holder(site.scope.address) is None
    run_id = site.client.run_now("edge").id
    edge = {"name": "edge", "paths": ["E2-R2"]}
    write_station(site.file.parent, site.values | {"campaigns": [edge]})
    site.client.resume()
    scan = site.client.scan(site.client.wait(run_id).scan)
    assert [it["path"] for it in scan["paths"]] == ["E2-R2"]
    reload(site, site.values)


def test_a_shutter_that_will_not_close_raises_an_alarm_also_while_paused(site):
    shutter = site.bench.devices["source"]
    with firing(site) as run_id:
        shutter._stuck = True
        with pytest.raises(ToneburstError, match="MAY STILL BE ON"):
            site.client.pause()
    until(lambda: any("MAY STILL BE ON" in it["text"] for it in site.hook.received))
    shutter._stuck = False
    assert status_when(site, lambda it: not it.equipment.faults).state == "paused"
    site.client.cancel(run_id)
    site.client.resume()
    status_when(site, lambda it: it.state == "idle" and not it.current_scan)


@pytest.mark.skipif(not NATS_SERVER, reason="it needs nats-server")
def test_results_outlast_the_broker_and_a_silent_station_is_listed(site, opened, tmp_path):
    def raise_some(keys):
        for key in keys:
            site.service.call(lambda store, key=key: raise_alarm(store, None, "damage", key, key))

    broker = opened(Broker(tmp_path / "broker"))
    service = site.values["service"] | {"fleet": {"url": broker.url, "heartbeat_s": 0.3}}
    reload(site, site.values | {"service": service})
    (listed,) = until(lambda: list_stations(broker.url), pause_s=0.1)
    assert listed["structure"] == site.client.status().model_dump(mode="json")["structure"]
    raise_some("abc")
    broker.close()
    raise_some("def")
    status_when(site, lambda it: it.equipment.faults)
    broker.start()
    status_when(site, lambda it: not it.equipment.faults)

    def stored():
        query = f"SELECT id FROM events WHERE type IN {FORWARDED} ORDER BY id"
        return [it for (it,) in rows(site.data, query)]

    until(lambda: [it["event"] for it in broker.results()] == stored(), pause_s=0.1)
    reload(site, site.values)
    until(lambda: list_stations(broker.url)[0]["state"] == "silent", pause_s=0.3)


def test_a_manual_stage_asks_the_operator_through_the_service(site):
    instruments = site.values["instruments"]
    stages = instruments["stages"] | {"probe": {"driver": "manual"}}
    one = {"name": "one", "paths": ["E1-R1"]}
    reload(
        site, site.values | {"instruments": instruments | {"stages": stages}, "campaigns": [one]}
    )
    run_id = site.client.run_now("one").id
    prompt = status_when(site, lambda it: it.prompt).prompt
    assert not source_is_on(site)
    with pytest.raises(BadInput, match="not open"):
        site.client.answer("an earlier prompt")
    site.client.answer(prompt)
    assert site.client.wait(run_id).state == "done"
    reload(site, site.values)
