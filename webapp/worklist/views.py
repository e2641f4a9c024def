from urllib.parse import urlencode

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST, require_safe

from ml.errors import InputError
from webapp.accounts.models import user_of
from webapp.accounts.roles import Role, allow
from webapp.audit.actions import Action
from webapp.audit.trail import asked_by, record_request
from webapp.common.text import as_sentence
from webapp.studies import outcomes
from webapp.studies.models import Study
from webapp.studies.search import LONGEST_PART
from webapp.worklist import searches
from webapp.worklist.forms import LISTED, ListForm, ReviewerForm
from webapp.worklist.models import Reviewer
from webapp.worklist.queue import endoscopist_of

STUDIES_PER_PAGE = 50


@allow(Role.CLINICIAN)
@require_safe
def study_list(request: HttpRequest) -> HttpResponse:
    key = request.GET.get("search")
    text = searches.recall(request.session, key) if key else ""
    form = ListForm(request.GET.dict() | {"text": text or ""})
    own_name = endoscopist_of(request.user)
    ids = form.studies(own_name).values_list("id", flat=True)
    page = Paginator(ids, STUDIES_PER_PAGE).get_page(request.GET.get("page"))
    shown = list(page)
    studies = Study.objects.in_bulk(shown)
    context = {
        "form": form,
        "page": page,
        "studies": [studies[pk] for pk in shown],
        "changing": any(study.in_progress for study in studies.values()),
        "search_is_gone": text is None,
        "receipt": _record_once(request, form, page.number, shown),
    }
    if "HX-Request" in request.headers or "X-Background" in request.headers:
        return render(request, "worklist/results.html", context)
    names = list(
        Study.objects.filter(LISTED).order_by().values_list("endoscopist", flat=True).distinct()
    )
    form.offer([*names, own_name])
    return render(request, "worklist/list.html", context | {"own_name": own_name})


def _record_once(request: HttpRequest, form: ListForm, number: int, shown: list[int]) -> str:
    """A poll stays out of the trail only with the receipt of this list and these studies."""
    listing = f"{request.session.session_key} {request.GET.urlencode()} {sorted(shown)}"
    receipt = salted_hmac("worklist", listing, algorithm="sha256").hexdigest()
    if not constant_time_compare(request.headers.get("X-Receipt", ""), receipt):
        asked = [f"{form[name].label}: {each}" for name, each in form.cleaned_data.items() if each]
        action = Action.SEARCHED if form.data["text"] else Action.LISTED
        record_request(request, action, detail="; ".join([*asked, f"Page {number}"]), shown=shown)
    return receipt


@allow(Role.CLINICIAN)
@require_POST
def search(request: HttpRequest) -> HttpResponse:
    """Turn the form into an address."""
    query = {name: value for name in ListForm.base_fields if (value := request.POST.get(name))}
    if text := query.pop("text", "").strip()[:LONGEST_PART]:
        query["search"] = searches.remember(request.session, text)
    return redirect(f"{reverse('study-list')}?{urlencode(query)}".removesuffix("?"))


@allow(Role.CLINICIAN)
@require_POST
def choose_reviewer(request: HttpRequest) -> HttpResponse:
    form, old = ReviewerForm(request.POST), endoscopist_of(request.user)
    if form.is_valid() and (new := form.cleaned_data["endoscopist"]) != old:
        Reviewer.objects.update_or_create(user=user_of(request), defaults={"endoscopist": new})
        change = {"old": {"endoscopist": old}, "new": {"endoscopist": new}}
        record_request(request, Action.SETTING_CHANGED, None, detail="Own review list", **change)
    return redirect(reverse("study-list", query={"review": "on"}))


@allow(Role.CLINICIAN)
@require_POST
def retry(request: HttpRequest, pk: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=pk)
    try:
        outcomes.retry(study.pk, **asked_by(request))
    except InputError as error:
        messages.warning(request, as_sentence(error))
    else:
        messages.success(request, "The study is queued again.")
    address = request.POST.get("next", "")
    is_ours = address.startswith("/") and url_has_allowed_host_and_scheme(address, None)
    return redirect(address if is_ours and address.isprintable() else study)
