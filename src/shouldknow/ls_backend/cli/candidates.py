"""The command that turns raw text into pairs of entities."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from shouldknow.analysis.candidates.documents import Split, read_sentences
from shouldknow.analysis.candidates.mentions import Recogniser, Terms, read_terms
from shouldknow.analysis.candidates.pairs import MOST_ENTITIES, PairCounts, TypeNames, find_pairs, whole_sentences
from shouldknow.analysis.core import limits
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.io.formats.datasets import DataReader
from shouldknow.analysis.io.formats.jsonl import write_instances
from shouldknow.ls_backend.cli.model_options import AllowPickle, AllowRemoteCode
from shouldknow.ls_backend.cli.options import ProjectFileOption, pairs
from shouldknow.ls_backend.cli.reading import reads_data
from shouldknow.ls_backend.models.recogniser import DEFAULT_RECOGNISER, load_recogniser
from shouldknow.ls_backend.progress import track

app = typer.Typer()
log = logging.getLogger(__name__)
_PANEL = "Entities"


@app.command()
@reads_data
def candidates(
    texts: Annotated[list[Path], typer.Argument(metavar="TEXTS...", help="Text files, tables, or folders of them.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write, in jsonl.")],
    project_file: ProjectFileOption = None,
    split: Annotated[
        Split, typer.Option(help="wrapped joins a paragraph's lines; lines takes each line as one sentence.")
    ] = Split.SENTENCES,
    recogniser: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL",
            help=f"A Hugging Face token classifier, or module:function. Without --terms, {DEFAULT_RECOGNISER}.",
            rich_help_panel=_PANEL,
        ),
    ] = None,
    terms: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Names to find, with their types. Repeatable.", rich_help_panel=_PANEL),
    ] = None,
    types: Annotated[
        list[str] | None,
        typer.Option(
            "--type", metavar="OLD=NEW", help="Rename a type, or drop it with OLD=. Repeatable.", rich_help_panel=_PANEL
        ),
    ] = None,
    max_entities: Annotated[
        int, typer.Option(min=2, max=limits.ENTITIES, help="Skip sentences with more.", rich_help_panel=_PANEL)
    ] = MOST_ENTITIES,
    allow_pickle: AllowPickle = False,
    allow_remote_code: AllowRemoteCode = False,
    *,
    reader: DataReader,
) -> None:
    """Split raw text into sentences, find their entities, and write the pairs that fit the scheme."""
    from shouldknow.ls_config.scheme import read_project_file

    scheme = read_project_file(project_file) if project_file else None
    known = sorted({kind for group in scheme.groups for kind in (*group.subject, *group.object)}) if scheme else []
    names, tally = TypeNames(pairs(types, "--type", "PER=Person"), known), PairCounts()
    # Read first, so that a bad file is refused before the recogniser loads.
    sentences = list(read_sentences(texts, split, reader.options, out=out))
    recognisers: list[Recogniser] = (
        [Terms(term for path in terms for term in read_terms(path, reader.options))] if terms else []
    )

    def found() -> Iterator[Instance]:
        if scheme and scheme.task == "classification":
            yield from whole_sentences(sentences, tally)
        else:
            if recogniser or not terms:
                source = recogniser or DEFAULT_RECOGNISER
                recognisers.append(
                    load_recogniser(source, allow_pickle=allow_pickle, allow_remote_code=allow_remote_code)
                )
            tracked = track(sentences, "Finding entities", total=len(sentences))
            yield from find_pairs(tracked, recognisers, tally, scheme=scheme, names=names, most_entities=max_entities)
        _report(tally, known)

    write_instances(out, found())
    print(f"Wrote {counted(tally.candidates, 'candidate')} from {counted(tally.sentences, 'sentence')} to {out}.")


def _report(tally: PairCounts, known: list[str]) -> None:
    counts = (f"{count} {old}" + f" (as {new})" * (old != new) for (old, new), count in tally.types.most_common())
    entities = f"Entities: {', '.join(counts) or 'none'}."
    if strange := sorted({new for _, new in tally.types} - set(known)) if known else []:
        entities += f" The scheme has no {', '.join(strange)}, only {', '.join(known)}; --type OLD=NEW renames a type."
    if tally.crowded:
        log.warning("Skipped %d sentences that have more than --max-entities.", tally.crowded)
    if not tally.candidates:
        raise InputError(
            f"None of the {counted(tally.sentences, 'sentence')} has a pair of entities that fits. {entities}"
        )
    if tally.types:
        log.info("%s", entities)
    if len(tally.documents) == 1 and tally.sentences > 100:
        log.warning("All this is one document, and splits never cut a document. Give several, or use --split lines.")
