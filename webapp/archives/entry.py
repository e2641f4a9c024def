"""The command line's way to fill in the forms of the pages."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from ml.errors import InputError
from webapp.peers.addresses import check_host, check_source, check_url
from webapp.peers.options import DeliverBy, PullBy, ResultKind, Results

if TYPE_CHECKING:
    from django.forms import Form


def check_entry(form: "Form") -> None:
    if not form.is_valid():
        problems = (f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items())
        raise InputError(" ".join(problems))


def _several(name: str, metavar: str, purpose: str, check: Callable[[str], str] = str) -> Any:
    """May be repeated, or separated by commas. An empty value gives an empty list."""
    return click.option(
        name,
        multiple=True,
        type=lambda text: [check(each.strip()) for each in text.split(",") if text],
        callback=lambda _, __, groups: [each for g in groups for each in g] if groups else None,
        metavar=metavar,
        help=f"{purpose} May be repeated.",
    )


def _switch(name: str, purpose: str) -> Any:
    return click.option(f"--{name}/--no-{name}", default=None, help=purpose)


OPTIONS = [
    click.option("--host", type=check_host, metavar="HOST", help="Where it listens."),
    click.option("--port", type=click.IntRange(1, 65535), help="Its DICOM port."),
    _several(
        "--allow-from",
        "ADDRESS",
        "Another host or network (10.1.2.0/24) that it may send from.",
        check_source,
    ),
    click.option(
        "--results", type=click.Choice(Results.values), help="Which studies' results it gets."
    ),
    _several("--forward-to", "AE_TITLE", "Another peer that gets the results of its studies."),
    _switch("unsigned", "Whether it gets results before they are signed."),
    _several("--kinds", "|".join(ResultKind.values), "A kind of object that it gets."),
    click.option("--deliver-by", type=click.Choice(DeliverBy.values), help="C-STORE or STOW-RS."),
    _switch("commitment", "Whether it must confirm each delivery by Storage Commitment."),
    click.option("--pull-by", type=click.Choice(PullBy.values), help="C-MOVE, C-GET or WADO-RS."),
    _switch("tls", "Whether DICOM goes over TLS, both ways."),
    click.option("--certificate-name", help="The name in its certificate, if not the host."),
    click.option(
        "--url",
        type=lambda text: text and check_url(text),
        metavar="URL",
        help="Its DICOMweb root.",
    ),
    click.option("--username", help="For its DICOMweb service."),
    click.option(
        "--secret-stdin",
        is_flag=True,
        help="Read that user's password, or with no user a bearer token, from standard input.",
    ),
]


def settings_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(OPTIONS):
        function = option(function)
    return function
