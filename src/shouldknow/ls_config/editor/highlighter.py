"""The highlighter that we can add to a user's labeling config. Annotations made without it stay valid."""

import re
from xml.sax.saxutils import quoteattr

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.io.formats.label_studio.controls import Controls

NAME = "shouldknow_highlights"
_ADDED = re.compile(rf'<(\w+) name="{NAME}".*?</\1>\n?', re.DOTALL)
_END = re.compile(r"</View>(?=(\s|<!--.*?-->)*$)", re.DOTALL | re.IGNORECASE)


def with_highlighter(config: str, controls: Controls) -> str:
    """Return the config with a highlighter at its end, where it changes no other control's hotkey."""
    if (end := _END.search(config)) is None:
        raise InputError("The labeling config does not end in </View>. Add a <Labels> in the project's settings.")
    tag = "ParagraphLabels" if controls.text.kind == "paragraphs" else "Labels"
    added = f'<{tag} name="{NAME}" toName={quoteattr(controls.text.name)}><Label value="Evidence"/></{tag}>\n'
    return config[: end.start()] + added + config[end.start() :]


def without_highlighter(config: str) -> str:
    """Return the config as it was before `with_highlighter`."""
    return _ADDED.sub("", config)
