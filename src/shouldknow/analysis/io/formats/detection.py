"""Finds a file's format, or says why it has none."""

from shouldknow.analysis.core.errors import InputError, unknown_name
from shouldknow.analysis.io.files import TextFile
from shouldknow.analysis.io.formats import xcrowd
from shouldknow.analysis.io.formats.base import Format, NotInFile, ReadOptions
from shouldknow.analysis.io.formats.registry import FORMATS


def detect(source: TextFile, options: ReadOptions) -> Format:
    """Return the format that the user named, or else the first that recognises the file."""
    if options.format and options.format not in FORMATS:
        raise unknown_name("format", options.format, FORMATS)
    choices = [FORMATS[options.format]] if options.format else FORMATS.values()
    if found := next((format for format in choices if format.recognises(source, options)), None):
        return found
    if options.format and source.is_json and not FORMATS[options.format].is_table:
        # Its reader says best what the first record lacks.
        return FORMATS[options.format]
    if {"annotation_id", "rationales"} <= source.first_record.keys():
        cause = "holds ERASER's results, not its data. Give it to `shouldknow score`."
    elif xcrowd.judgments_table(source):
        cause = "holds judgments but no entities. Give the data file first, and this one as --judgments."
    elif "text" in options.columns:
        cause = f"has no column called {options.columns['text']!r}. Check the name in its header row."
        raise NotInFile(cause, path=source.path).of("text")
    elif options.format:
        cause = f"is not in the format {options.format}. Leave out --format or, for a table, add --column text=NAME."
    elif source.is_json or source.container not in ("", "xlsx"):
        first = next(source.json_records(), ("", None))[1]
        if not isinstance(first, dict):
            # Its reader says best what is wrong with the first record.
            return FORMATS["jsonl"]
        cause = f'there is no "text" or "words". Name one of {", ".join(list(first)[:20])} with --column text=NAME.'
        raise InputError(cause, path=source.path, place=next(source.json_records())[0])
    elif any(line.startswith(('{"', "[{", "[\n", "[\r", "{\n", "{\r")) for line in source.first_lines):
        cause = f"has {source.head[:20].splitlines()[0]!r} above its JSON. Remove all that is not JSON."
    else:
        cause = (
            f"is not in a format that shouldknow reads ({', '.join(FORMATS)}).\nA table needs a header row with a "
            "column called text, or --column text=NAME. For raw text, use `shouldknow candidates`."
        )
    raise InputError(cause, path=source.path)
