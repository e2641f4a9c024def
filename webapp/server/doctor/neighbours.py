"""Peers, hospital records and the audit collector, at the addresses that the site gave."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from webapp.atna.collector import configured_collector
from webapp.ehr import sending
from webapp.peers.contact import our_title, probe
from webapp.peers.models import Destination, Peer
from webapp.server.doctor.findings import Finding, fault, fine, warning


def check_peers() -> Iterator[Finding]:
    if not (peers := list(Peer.objects.filter(active=True))):
        yield warning("There is none, so no archive may send.", "Run `clearlumen peer add`.")
    with ThreadPoolExecutor(8) as pool:
        yield from pool.map(_check_peer, peers)


def _check_peer(peer: Peer) -> Finding:
    if peer.lacks_port:
        return warning(f"{peer} has no port, so its results wait.", "Give one on the Peers page.")
    if not (peer.port or peer.url):
        return fine(f"{peer} only sends.")
    if error := probe(peer):
        return fault(error, f"See that {peer} runs, has that address, and allows {our_title()}.")
    return fine(f"{peer} answers.")


def check_destinations() -> Iterator[Finding]:
    with ThreadPoolExecutor(8) as pool:
        yield from pool.map(_check_destination, Destination.objects.filter(active=True))


def _check_destination(destination: Destination) -> Finding:
    if error := sending.probe(destination):
        return fault(error, f"See that {destination} runs, and has that address and credentials.")
    return fine(f"{destination} answers.")


def check_collector() -> Iterator[Finding]:
    if collector := configured_collector():
        collector.send([])
        yield fine(f"{collector.given.atna_host} answers.")
