"""Every format, in the order of detection. A new one is one module and one entry here."""

from functools import partial

from shouldknow.analysis.io.formats import (
    doccano,
    eraser,
    fewrel,
    hugging_face,
    json_lines,
    next_explanations,
    opennre,
    prodigy,
    semeval2010,
    semeval2014,
    spert,
    suites,
    tacred,
    xcrowd,
)
from shouldknow.analysis.io.formats.base import Format, text_writer
from shouldknow.analysis.io.formats.label_studio import reading as studio_reading
from shouldknow.analysis.io.formats.label_studio import writing as studio_writing
from shouldknow.analysis.io.formats.tables import reading as table_reading
from shouldknow.analysis.io.formats.tables import writing as table_writing

_table = partial(
    Format, recognises=table_reading.recognises, read=table_reading.read, holds_judgments=True, is_table=True
)

FORMATS = {
    format.name: format
    for format in (
        suites.SUITE,
        hugging_face.HUGGING_FACE,
        eraser.ERASER,
        tacred.TACRED,
        opennre.OPENNRE,
        fewrel.FEWREL,
        spert.SPERT,
        next_explanations.NEXT,
        prodigy.PRODIGY,
        doccano.DOCCANO,
        xcrowd.XCROWD,
        Format(
            "label-studio",
            studio_reading.recognises,
            studio_reading.read,
            text_writer(studio_writing.write),
            holds_judgments=True,
        ),
        json_lines.JSONL,
        semeval2010.SEMEVAL2010,
        semeval2014.SEMEVAL2014,
        _table("csv", write=partial(table_writing.write_delimited, delimiter=",")),
        _table("tsv", write=partial(table_writing.write_delimited, delimiter="\t")),
        _table("xlsx", write=table_writing.write_excel),
        _table("parquet", write=table_writing.write_parquet),
        _table("unquoted"),
    )
}
WRITABLE = [name for name, format in FORMATS.items() if format.write]
