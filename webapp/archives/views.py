"""The peers page."""

from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from dicom_node.web.stow import ROOT
from ml.errors import InputError
from webapp.accounts.roles import Role, allow
from webapp.archives import registry
from webapp.archives.forms import PeerForm
from webapp.audit.trail import asked_by
from webapp.idempotency.middleware import acted
from webapp.peers.contact import probe_and_record
from webapp.peers.models import Peer, RefusedCaller
from webapp.studies.models import Delivery


@allow(Role.ADMINISTRATOR)
@require_safe
def peer_list(request: HttpRequest) -> HttpResponse:
    peers = Peer.objects.filter(active=True).prefetch_related("forward_to")
    context = {"peers": peers, "callers": RefusedCaller.objects.all(), **_this_node()}
    return render(request, "archives/list.html", context)


@allow(Role.ADMINISTRATOR)
@require_http_methods(["GET", "HEAD", "POST"])
def edit(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    peer = None if pk is None else _peer(pk)
    form = PeerForm(request.POST if request.method == "POST" else None, peer=peer)
    if not form.is_valid():
        context = {"form": form, "peer": peer, "token_stamp": peer and _token_stamp(peer)}
        return render(request, "archives/edit.html", context | _this_node())
    peer = form.save(**asked_by(request))
    messages.success(request, f"Saved {peer}.")
    if "test" in request.POST:
        _probe(request, peer)
    return redirect("peers")


@allow(Role.ADMINISTRATOR)
@require_POST
def probe(request: HttpRequest, pk: int) -> HttpResponse:
    _probe(request, _peer(pk))
    return redirect("peers")


@allow(Role.ADMINISTRATOR)
@require_http_methods(["GET", "HEAD", "POST"])
@transaction.atomic
def token(request: HttpRequest, pk: int) -> HttpResponse:
    peer = get_object_or_404(Peer.objects.select_for_update(), pk=pk, active=True)
    if request.method != "POST":  # the address of the page that showed a token
        return redirect(peer)
    if request.POST.get("stamp", _token_stamp(peer)) != _token_stamp(peer):
        messages.warning(request, "Its token was changed meanwhile, and has been left as it is.")
        return redirect(peer)
    if issued := registry.set_token(peer, revoke="revoke" in request.POST, **asked_by(request)):
        context = {"peer": peer, "token": issued, **_this_node()}
        return acted(render(request, "archives/token.html", context))
    messages.success(request, f"{peer} can no longer send by STOW-RS.")
    return redirect(peer)


@allow(Role.ADMINISTRATOR)
@require_http_methods(["GET", "HEAD", "POST"])
def remove(request: HttpRequest, pk: int) -> HttpResponse:
    peer = get_object_or_404(Peer, pk=pk)
    if not peer.active:
        messages.warning(request, f"{peer} has been removed already.")
        return redirect("peers")
    if request.method != "POST":
        waiting = Delivery.objects.filter(peer=peer).unfinished().count()
        return render(request, "archives/remove.html", {"peer": peer, "waiting": waiting})
    registry.remove_peer(peer.ae_title, **asked_by(request))
    messages.success(request, f"Removed {peer}.")
    return redirect("peers")


@allow(Role.ADMINISTRATOR)
@require_POST
def settle_caller(request: HttpRequest, pk: int) -> HttpResponse:
    caller = get_object_or_404(RefusedCaller, pk=pk)
    if "allow" not in request.POST:
        caller.delete()
        return redirect("peers")
    try:
        peer = registry.allow_caller(caller, **asked_by(request))
    except InputError as error:
        messages.error(request, str(error))
        return redirect("peers")
    messages.success(request, f"{peer} may now send from {caller.address}.")
    return redirect(peer if peer.lacks_port else "peers")


def _peer(pk: int) -> Peer:
    return get_object_or_404(Peer, pk=pk, active=True)


def _token_stamp(peer: Peer) -> str:
    """Tells which token a page knew of, so that a second tab cannot replace a newer one."""
    return peer.token_hash[:12]


def _probe(request: HttpRequest, peer: Peer) -> None:
    if fault := probe_and_record(peer, **asked_by(request)):
        messages.error(request, fault)
    else:
        messages.success(request, f"{peer} answers.")


def _this_node() -> dict[str, object]:
    return {"node": settings.ENVIRONMENT, "stow_path": f"{ROOT}/studies"}
