# SPDX-License-Identifier: Apache-2.0
"""Build the HTML of table cells. Each function escapes what it is given."""

from collections.abc import Iterable
from typing import TypeAlias

from django.template import defaultfilters
from django.utils import html
from django.utils import safestring

Html: TypeAlias = safestring.SafeString

_WIDTH = 40


def lines(texts: Iterable[object]) -> Html | None:
    line_break = safestring.mark_safe('<br>')
    return (
        html.format_html_join(line_break, '{}', ([t] for t in texts)) or None
    )


def short(text: str | None) -> Html | None:
    """Cut a long text, which then shows in full under the pointer."""
    if not text:
        return None
    cut = defaultfilters.truncatechars(text, _WIDTH)
    return html.format_html('<span title="{}">{}</span>', text, cut)


def link(url: str, label: object) -> Html:
    return html.format_html('<a href="{}">{}</a>', url, label)
