"""The pages for pulls. They are for administrators, so they name no patient."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from ml.errors import InputError
from webapp.accounts.roles import Role, allow
from webapp.audit.trail import asked_by
from webapp.pulls import control
from webapp.pulls.forms import PullForm
from webapp.pulls.models import Pull
from webapp.pulls.progress import progress_of, with_progress

PAGE_SIZE = 25


@allow(Role.ADMINISTRATOR)
@require_http_methods(["GET", "HEAD", "POST"])
def pull_list(request: HttpRequest) -> HttpResponse:
    form = PullForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        return redirect(control.start(form.unsaved_pull(), **asked_by(request)))
    pages = Paginator(Pull.objects.select_related("peer"), PAGE_SIZE)
    page = pages.get_page(request.GET.get("page"))
    is_live = any(pull.state == Pull.State.RUNNING for pull in page)
    context = {"form": form, "page": page, "pulls": with_progress(page), "is_live": is_live}
    return render(request, "pulls/list.html", context)


@allow(Role.ADMINISTRATOR)
@require_safe
def pull_page(request: HttpRequest, pk: int) -> HttpResponse:
    pull = get_object_or_404(Pull, pk=pk)
    troubled = pull.studies.exclude(error="").order_by("day", "pk")
    page = Paginator(troubled, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {"pull": pull, "progress": progress_of(pull), "page": page}
    return render(request, "pulls/pull.html", context)


@allow(Role.ADMINISTRATOR)
@require_POST
def change(request: HttpRequest, pk: int) -> HttpResponse:
    pull = get_object_or_404(Pull, pk=pk)
    try:
        control.change(pull.pk, request.POST.get("how", ""), **asked_by(request))
    except InputError as error:
        messages.error(request, str(error))
    return redirect(pull)
