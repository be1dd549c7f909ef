"""The stylesheet and the script, both served from this machine."""

from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from shouldknow.ls_backend.serving.manage.pages import templates

_BOOTSTRAP = "flask_bootstrap/static/bootstrap5/css/bootstrap.min.css"


@cache
def stylesheet() -> str:
    """Return Bootstrap with our own rules. The package that brings it is not imported, as that would load Flask."""
    bootstrap = Path(str(distribution("bootstrap-flask").locate_file(_BOOTSTRAP))).read_text(encoding="utf-8")
    return "\n".join([bootstrap, *(templates.get_template(name).render() for name in ("sentence.css", "manage.css"))])


def script() -> str:
    """Return the script that keeps a page up to date."""
    return templates.get_template("manage.js").render()
