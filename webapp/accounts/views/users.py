"""The administrator's pages."""

from collections.abc import Callable
from functools import wraps

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.db.models.functions import Lower
from django.forms import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from ml.errors import InputError
from webapp.accounts import lockout
from webapp.accounts.forms import DetailsForm, NewUserForm, PasswordForm
from webapp.accounts.models import User
from webapp.accounts.passwords import add_user, set_password
from webapp.accounts.roles import Role, allow
from webapp.accounts.users import change_user, check_is_local, describe_switch
from webapp.audit.trail import asked_by

USERS_PER_PAGE = 50

View = Callable[..., HttpResponse]
takes_a_form = require_http_methods(["GET", "HEAD", "POST"])


def of_user(view: View) -> View:
    @allow(Role.ADMINISTRATOR)
    @wraps(view)
    def find(request: HttpRequest, pk: int, **more: bool) -> HttpResponse:
        user = get_object_or_404(User, pk=pk)
        try:
            return view(request, user, **more)
        except InputError as error:
            messages.error(request, str(error))
            return redirect(user)

    return find


@allow(Role.ADMINISTRATOR)
@require_safe
def user_list(request: HttpRequest) -> HttpResponse:
    users = User.objects.order_by("-is_active", Lower("username"), "pk")
    text = request.GET.get("name", "").replace("\0", "")[:150]
    for word in text.split():
        fields = ("username", "first_name", "last_name")
        users = users.filter(Q(*((f"{each}__icontains", word) for each in fields), _connector=Q.OR))
    page = Paginator(users, USERS_PER_PAGE).get_page(request.GET.get("page"))
    rows = list(zip(page, lockout.state_of(list(page)), strict=True))
    return render(request, "accounts/users.html", {"page": page, "rows": rows, "text": text})


@allow(Role.ADMINISTRATOR)
@takes_a_form
def add(request: HttpRequest) -> HttpResponse:
    form = NewUserForm(User(), request.POST or None)
    if form.is_valid():
        given = {name: form.cleaned_data[name] for name in ["username", *DetailsForm.base_fields]}
        password = form.cleaned_data["new_password1"]
        try:
            user = add_user(
                password=password, must_change_password=True, **given, **asked_by(request)
            )
        except InputError as error:
            form.add_error(None, str(error))
        else:
            return _done(request, f"Added {user}.")
    return render(request, "accounts/add.html", {"form": form})


@of_user
@takes_a_form
def edit(request: HttpRequest, user: User) -> HttpResponse:
    form = DetailsForm(
        request.POST or None, initial=model_to_dict(user, [*DetailsForm.base_fields])
    )
    if form.is_valid():
        check_is_local(user)
        change_user(user, **form.cleaned_data, **asked_by(request))
        return _done(request, f"Saved {user}.")
    context = {"person": user, "state": lockout.state_of([user])[0], "form": form}
    return render(request, "accounts/user.html", context)


@of_user
@takes_a_form
def reset_password(request: HttpRequest, user: User) -> HttpResponse:
    if user == request.user:  # an open screen must not be enough to replace it
        return redirect("account")
    check_is_local(user)
    form = PasswordForm(user, request.POST or None)
    if not form.is_valid():
        return render(request, "accounts/reset.html", {"person": user, "form": form})
    set_password(user, form.cleaned_data["new_password1"], temporary=True, **asked_by(request))
    return _done(request, f"{user} has a temporary password, and is signed out everywhere.")


@of_user
@require_POST
def switch(request: HttpRequest, user: User, is_active: bool) -> HttpResponse:
    change_user(user, is_active=is_active, **asked_by(request))
    return _done(request, describe_switch(user.username, is_active))


@of_user
@require_POST
def unlock(request: HttpRequest, user: User) -> HttpResponse:
    lockout.unlock(user, **asked_by(request))
    return _done(request, f"Unlocked {user}.")


def _done(request: HttpRequest, message: str) -> HttpResponse:
    messages.success(request, message)
    author = User.objects.get(username=request.user.get_username())  # who may just have resigned
    return redirect("users" if Role.ADMINISTRATOR in author.roles else "study-list")
