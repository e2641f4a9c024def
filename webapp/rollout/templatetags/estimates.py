"""A figure with its size and its interval."""

from django import template

from ml.evaluation import Estimate, estimate_in_words

register = template.Library()


@register.inclusion_tag("rollout/estimate.html")
def estimate(found: Estimate, form: str = "") -> dict[str, object]:
    """`form` is a format for the value and its interval, where the usual one does not suit."""
    value, interval, size = estimate_in_words(found)
    if form and found.value is not None:
        value = format(found.value, form)
        if found.interval:
            interval = " to ".join(format(end, form) for end in found.interval)
    return {"found": found, "value": value, "interval": interval, "size": size}
