"""A model card on a page."""

from django import template
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

register = template.Library()

_MARKDOWN = MarkdownIt("zero").enable(
    ["heading", "list", "table", "emphasis", "backticks", "fence", "escape", "newline", "entity"]
)


@register.filter
def card_html(markdown: str) -> SafeString:
    """Whoever made the bundle wrote it, so it gets no HTML, links or images."""
    tokens = _MARKDOWN.parse(markdown)
    for token in tokens:
        token.attrs.clear()  # a table's alignment is an inline style
        if token.type.startswith("heading"):
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"
    return mark_safe(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))
