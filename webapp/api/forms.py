from django.forms import Form


def causes(form: Form) -> str:
    """A form's errors in one line, by the names that a program uses."""
    return " ".join(f"{name}: {errors[0]}" for name, errors in form.errors.items())
