"""The coordinator's end of the pipeline: starts children, gives them jobs, and sees them die."""

import itertools
import math
import socket
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import TypeVar, get_args

import zmq

from ..host import Child, halt_listener, private_endpoint
from .messages import Cancel, Failed, Idle, Message, Role, Waiting, decode
from .prompts import Prompts

_Reply = TypeVar("_Reply", bound=Message)

_START_S = 120.0
# Long enough to close a shutter over a link that first has to time out.
_ACQUISITION_GRACE_S = 15.0
# Acquisition may have a shutter open, so it is not left frozen until its job's deadline.
_FROZEN_S = 5.0
_HALTED = Failed(cause="halted", explanation="stopped by `toneburst safe`")


@dataclass
class _Job:
    id: bytes
    message: Message
    patience_s: float
    """How long the child may stay silent."""
    deadline_s: float
    sent: bool = False
    cancelled: bool = False


@dataclass
class _Peer:
    child: Child
    identity: bytes
    ready: bool = False
    job: _Job | None = None


class Hub:
    """Each role has one child, with one job at a time. A dead child is replaced at the next job.

    `attend` is called before every wait, and says how soon it wants to be called again.
    """

    def __init__(self, attend: Callable[[], float] = lambda: math.inf) -> None:
        self._attend = attend
        self._resources = ExitStack()
        self._endpoint = self._resources.enter_context(private_endpoint())
        context = self._resources.enter_context(zmq.Context())
        self._router = self._resources.enter_context(context.socket(zmq.ROUTER))
        self._router.router_mandatory, self._router.linger = True, 0
        self._router.bind(self._endpoint)
        self._woken, self._waker = map(self._resources.enter_context, socket.socketpair())
        self._waker.setblocking(False)
        self._peers: dict[Role, _Peer] = {}
        self._inboxes: dict[Role, list[Message]] = defaultdict(list)
        self._serial = itertools.count(1)
        self._halt_listeners: dict[str, socket.socket] = {}
        self.halted = False
        """Set by `toneburst safe`. Every acquisition job fails until it is cleared."""
        self.on_halt: Callable[[], None] = lambda: None
        self.on_acquisition_lost: Callable[[], None] = lambda: None
        """Called once an acquisition that did not leave in good order is certainly gone."""
        self.prompts = Prompts(self.wake)

    def listen_for_halt(self, names: Iterable[str]) -> None:
        for name in set(names) - self._halt_listeners.keys():
            self._halt_listeners[name] = self._resources.enter_context(halt_listener(name))

    def start(self, *roles: Role) -> None:
        """Children take seconds to load, so they can be started ahead of their first job."""
        for role in roles:
            if role not in self._peers:
                identity = f"{role}-{next(self._serial)}"
                child = Child(f"{__package__}.child", role, self._endpoint, identity)
                self._peers[role] = _Peer(child, identity.encode())

    def pid(self, role: Role) -> int | None:
        return self._peers[role].child.process.pid if role in self._peers else None

    def busy(self, role: Role) -> bool:
        return role in self._peers and self._peers[role].job is not None

    def submit(self, role: Role, message: Message, patience_s: float) -> None:
        if self.busy(role):
            raise RuntimeError(f"{role} already has a job")
        self._notice_halt()
        if self.halted and role == "acquisition":
            self._inboxes[role].append(_HALTED)
            self.wake()
            return
        self.start(role)
        job_id = b"%d" % next(self._serial)
        self._peers[role].job = _Job(job_id, message, patience_s, time.monotonic() + _START_S)
        self._send_job(self._peers[role])

    def cancel(self, role: Role) -> None:
        peer = self._peers.get(role)
        if peer and peer.job:
            if peer.job.sent:
                peer.job.cancelled = True
                self._send(peer, peer.job.id, Cancel())
            else:
                peer.job = None

    def take(self, role: Role) -> list[Message]:
        return self._inboxes.pop(role, [])

    def run(self, role: Role, message: Message, patience_s: float) -> list[Message]:
        self.submit(role, message, patience_s)
        return self.replies(role)

    def replies(self, role: Role) -> list[Message]:
        """Waits for the whole job in hand, and raises its failure."""
        while self.busy(role):
            self.poll()
        replies = self.take(role)
        if replies and isinstance(replies[-1], Failed):
            replies[-1].raise_()
        return replies

    def reply(self, role: Role, wanted: type[_Reply], early: bool = False) -> _Reply:
        """If `early`, the job may still be going on, and may yet fail."""
        while early and self.busy(role):
            if found := [it for it in self.take(role) if isinstance(it, wanted)]:
                return found[0]
            self.poll()
        return next(it for it in self.replies(role) if isinstance(it, wanted))

    def ask(self, role: Role, message: Message, reply: type[_Reply], patience_s: float) -> _Reply:
        self.submit(role, message, patience_s)
        return self.reply(role, reply)

    def gather(self, duration_s: float) -> None:
        """Lets replies pile up unread. A halt, a death or `wake` ends the wait at once."""
        self._wait(duration_s)

    def wake(self) -> None:
        """Makes `poll` return. Safe from any thread and from a signal handler."""
        with suppress(OSError):
            self._waker.send(b"!")

    def poll(self, timeout_s: float = math.inf) -> None:
        """Waits until something happens, and puts replies and losses into the inboxes."""
        timeout_s = min(timeout_s, self._attend())
        lifelines = {peer.child.lifeline.fileno(): role for role, peer in self._peers.items()}
        readable = self._wait(timeout_s, self._router)
        polled_s = time.monotonic()
        if self._woken.fileno() in readable:
            self._woken.recv(4096)
        with suppress(zmq.Again):
            while True:
                self._receive(*self._router.recv_multipart(zmq.NOBLOCK))
        # Before the deaths: a child that `safe` has stopped must not be started again.
        self._notice_halt()
        self._pass_on_reply()
        for descriptor, role in lifelines.items():
            peer = self._peers.get(role)
            if peer and descriptor in readable and not peer.child.take_pulse():
                self._lose(role, _lost(f"the {role} process died"))
            elif peer and peer.job and polled_s > min(peer.job.deadline_s, self._frozen_at_s(role)):
                self._lose(role, _lost(f"the {role} process stopped answering"), patiently=False)

    def end(self, role: Role, patiently: bool = True) -> None:
        peer = self._peers.pop(role, None)
        grace_s = _ACQUISITION_GRACE_S if role == "acquisition" and patiently else 0
        in_good_order = peer is None or peer.child.end(grace_s)
        if role == "acquisition":
            if not in_good_order:
                self.on_acquisition_lost()
            self.prompts.show(None)

    def abandon_jobs(self) -> None:
        """Ends the busy children, which turns the source off, and drops their replies."""
        for role in get_args(Role):
            if self.busy(role):
                self.end(role)
            self.take(role)

    def close(self) -> None:
        # Acquisition goes first: it needs the simulated instruments to turn its source off.
        with self._resources:
            for role in sorted(self._peers, reverse=True):
                self._resources.callback(self.end, role)

    def _wait(self, timeout_s: float, *also: object) -> set[object]:
        poller = zmq.Poller()
        lifelines = [peer.child.lifeline for peer in self._peers.values()]
        sockets = (self._woken, *lifelines, *self._halt_listeners.values())
        for source in (*also, *(it.fileno() for it in sockets)):
            poller.register(source, zmq.POLLIN)
        deadlines_s = [peer.job.deadline_s for peer in self._peers.values() if peer.job]
        deadlines_s.append(self._frozen_at_s("acquisition"))
        wait_s = min(timeout_s, min(deadlines_s) - time.monotonic(), 3600)
        return {source for source, _ in poller.poll(max(math.ceil(1000 * wait_s), 0))}

    def _frozen_at_s(self, role: Role) -> float:
        peer = self._peers.get(role)
        watched = role == "acquisition" and peer and peer.job and peer.job.sent
        return peer.child.pulse_s + _FROZEN_S if peer and watched else math.inf

    def _receive(self, identity: bytes, job_id: bytes, *frames: bytes) -> None:
        for role, peer in self._peers.items():
            if peer.identity != identity:
                continue
            message = decode(frames)
            if not peer.ready:
                peer.ready = True
                self._send_job(peer)
            elif peer.job and peer.job.id == job_id:
                self._receive_in_job(role, peer.job, message)

    def _receive_in_job(self, role: Role, job: _Job, message: Message) -> None:
        waiting = message if isinstance(message, Waiting) else Waiting()
        job.deadline_s = time.monotonic() + (waiting.patience_s or job.patience_s)
        if isinstance(message, Idle | Failed):
            self._peers[role].job = None
        if not isinstance(message, Idle | Waiting):
            self._inboxes[role].append(message)
        if role == "acquisition":
            self.prompts.show(None if job.cancelled else waiting.question)

    def _pass_on_reply(self) -> None:
        reply, peer = self.prompts.reply, self._peers.get("acquisition")
        if reply and peer and peer.job:
            self.prompts.show(None)
            self._send(peer, peer.job.id, reply)

    def _notice_halt(self) -> None:
        requested = False
        for listener in self._halt_listeners.values():
            with suppress(BlockingIOError):
                while True:
                    listener.accept()[0].close()
                    requested = True
        if requested:
            self.halted = True
            self._lose("acquisition", _HALTED)
            self.on_halt()

    def _send_job(self, peer: _Peer) -> None:
        if peer.ready and (job := peer.job):
            job.sent, job.deadline_s = True, time.monotonic() + job.patience_s
            self._send(peer, job.id, job.message)

    def _send(self, peer: _Peer, job_id: bytes, message: Message) -> None:
        # An unreachable child has died, which the next poll finds out.
        with suppress(zmq.ZMQError):
            self._router.send_multipart([peer.identity, job_id, *message.encode()], zmq.NOBLOCK)

    def _lose(self, role: Role, failure: Failed, patiently: bool = True) -> None:
        if self.busy(role):
            self._inboxes[role].append(failure)
        self.end(role, patiently)


def _lost(explanation: str) -> Failed:
    return Failed(cause="lost", explanation=explanation)
