"""Self-contained HTML pages, from the templates in `templates/`."""

import functools
from typing import TYPE_CHECKING, Any

from ptt_env.games import words
from ptt_env.render.scene import whole_percent

if TYPE_CHECKING:
    import jinja2


def render_page(name: str, /, **values: Any) -> str:
    """The template `NAME.html.jinja`, with every value escaped."""
    return _environment().get_template(f"{name}.html.jinja").render(values)


@functools.cache
def _environment() -> "jinja2.Environment":
    import jinja2  # late, since workers write no pages

    loader = jinja2.PackageLoader("evaluate")
    made = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    made.globals["words"] = words
    made.filters["whole_percent"] = whole_percent
    return made
