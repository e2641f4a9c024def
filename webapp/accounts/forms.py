from typing import Any

from django import forms
from django.contrib.auth import authenticate
from django.contrib.auth import forms as auth_forms
from django.contrib.auth.password_validation import validate_password
from django.http import HttpRequest

from webapp.accounts import lockout
from webapp.accounts.models import User, default_roles
from webapp.accounts.roles import Role
from webapp.accounts.users import is_taken

PASSWORD_RULE = (
    "At least 12 characters. Not a common password, all digits, or like the user's name."
)
ROLE_SUMMARIES = {
    Role.CLINICIAN: "reads and signs studies",
    Role.AUDITOR: "sees figures, but no patient and no video",
    Role.ADMINISTRATOR: "manages users and settings, and reads the audit trail",
}


def _new_password(label: str, help_text: str = "") -> forms.CharField:
    widget = forms.PasswordInput(attrs={"autocomplete": "new-password"})
    return forms.CharField(label=label, strip=False, widget=widget, help_text=help_text)


class SignInForm(auth_forms.AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        with lockout.one_attempt_at_a_time(self.cleaned_data.get("username", "")):
            return super().clean()

    def get_invalid_login_error(self) -> forms.ValidationError:
        if lockout.is_locked_out(self.request):
            return forms.ValidationError(lockout.explanation())
        return forms.ValidationError("The user name or the password is wrong.")


class Form(forms.Form):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.label_suffix = ""


class DetailsForm(Form):
    first_name = forms.CharField(label="Given name", max_length=150, required=False)
    last_name = forms.CharField(
        label="Family name",
        max_length=150,
        required=False,
        help_text="Signed reports bear this name, or else the user name.",
    )
    roles = forms.MultipleChoiceField(
        choices=[(role.value, f"{role.label}: {what}") for role, what in ROLE_SUMMARIES.items()],
        widget=forms.CheckboxSelectMultiple,
        initial=default_roles,
        error_messages={"required": "Choose at least one role."},
    )


class PasswordForm(Form):
    new_password1 = _new_password("New password", PASSWORD_RULE)
    new_password2 = _new_password("The same again")

    def __init__(self, user: User, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.user = user

    def clean_new_password1(self) -> str:
        password: str = self.cleaned_data["new_password1"]
        validate_password(password, self.user)
        return password

    def clean_new_password2(self) -> None:
        if self.cleaned_data["new_password2"] != self.data.get("new_password1"):
            raise forms.ValidationError("The two passwords differ.")


class NewUserForm(DetailsForm, PasswordForm):
    username = auth_forms.UsernameField(
        label="User name",
        max_length=150,
        validators=[User.username_validator],
        help_text="It stands in the audit trail, and cannot be changed.",
    )
    new_password1 = _new_password(
        "Temporary password", f"To be replaced at the first sign-in. {PASSWORD_RULE}"
    )
    field_order = ["username", "first_name", "last_name", "roles"]

    def clean_username(self) -> str:
        self.user.username = self.cleaned_data["username"]
        if is_taken(self.user.username):
            raise forms.ValidationError("That name is taken.")
        return self.user.username


class OwnPasswordForm(PasswordForm):
    old_password = forms.CharField(
        label="Current password",
        strip=False,
        widget=forms.PasswordInput(attrs={"autocomplete": "current-password"}),
    )
    field_order = ["old_password"]

    def __init__(self, user: User, request: HttpRequest) -> None:
        super().__init__(user, request.POST or None)
        self.request = request

    def clean_old_password(self) -> None:
        """A wrong one counts towards the lockout, or an open screen would allow endless guesses."""
        password = self.cleaned_data["old_password"]
        with lockout.one_attempt_at_a_time(self.user.username):
            is_right = authenticate(self.request, username=self.user.username, password=password)
        if not is_right:
            is_locked = lockout.is_locked_out(self.request)
            raise forms.ValidationError(lockout.explanation() if is_locked else "That is wrong.")
        if password == self.data.get("new_password1"):
            raise forms.ValidationError("The new password must differ from this one.")
