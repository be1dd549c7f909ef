"""From a reply to words and probabilities, and from a file to a model."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.text import instance_from_text, instance_from_words
from shouldknow.analysis.metrics.quotes import find_quotes
from shouldknow.ls_backend.models import ModelSpec, load_model
from shouldknow.ls_backend.models.llm.confidence import Token, label_probabilities
from shouldknow.ls_backend.models.model_file import LlmFile, PromptExample, read_model_file, write_model_file
from tests.mock_llm import token

OPENING = token('{"label":"')
FILE = "kind: llm\nurl: {url}\nmodel: m\nlabels:\n  no: Nein.\n  01: Één.\n"


@pytest.mark.parametrize(
    ("text", "quotes", "words", "unmatched"),
    [
        ("The soup was Cold, not hot.", ["was  cold"], [2, 3], 0),
        ("The soup was cold, not hot.", ["“cold.”", "freezing", "soup cold"], [3], 2),
        ("A notable scolding", ["not able", "cold", "..."], [], 3),
        ("good plot, good cast", ["good"], [0, 3], 0),
        ("马云创立了公司", ["创立"], [2, 3], 0),
        (["Ada", "'s", "firm", ",", "Acme"], ["Ada’s firm, Acme"], [0, 1, 2, 3, 4], 0),
    ],
)
def test_quotes_are_found_or_counted_and_never_guessed(text, quotes, words, unmatched):
    instance = (instance_from_text if isinstance(text, str) else instance_from_words)("a", text)
    assert find_quotes(instance, quotes) == (frozenset(words), unmatched)


def chances(tokens, labels, said):
    return label_probabilities([Token.model_validate(one) for one in tokens], labels, said)


def test_labels_that_begin_alike_are_told_apart_where_they_part():
    tokens = [OPENING, token("per", 0.6, org=0.2, The=0.2), token("_age", 0.75, **{'"': 0.25}), token('"}')]
    assert chances(tokens, ["per", "per_age", "org"], "per_age") == pytest.approx([0.1875, 0.5625, 0.25])


def test_a_token_may_hold_the_opening_quote_or_half_a_character():
    joined = [token('{"label":'), token('"yes', 0.9, **{'"no': 0.1}), token('"}')]
    assert chances(joined, ["no", "yes"], "yes") == pytest.approx([0.1, 0.9])
    halves = [token("?", 0.8, e=0.2) | {"bytes": [0xC3]}, token("?") | {"bytes": [0xA9]}]
    assert chances([OPENING, *halves, token('"}')], ["é", "e"], "é") == pytest.approx([0.8, 0.2])


def test_without_rivals_the_other_labels_share_the_rest():
    alone = token("b", 0.7) | {"top_logprobs": []}
    assert chances([OPENING, alone, token('"}')], ["a", "b", "c"], "b") == pytest.approx([0.15, 0.7, 0.15])


def test_tokens_that_do_not_spell_the_label_measure_nothing():
    assert chances([OPENING, token("a", 0.9), token('"}')], ["a", "b"], "b") is None
    assert chances([], ["a", "b"], "b") is None


@given(st.lists(st.text("ab", min_size=1, max_size=3), min_size=2, unique=True), st.data())
def test_probabilities_sum_to_one_and_favour_the_label_that_was_said(labels, data):
    said, logprob = labels[0], st.floats(-9999, 0)
    tokens = [
        {"token": part, "logprob": data.draw(logprob), "top_logprobs": [{"token": "a", "logprob": data.draw(logprob)}]}
        for part in said + '"'
    ]
    found = chances([OPENING, *tokens], labels, said)
    assert sum(found) == pytest.approx(1)
    assert 1 > found[0] > max(found[1:])


@given(st.text(min_size=1), st.sampled_from(["no", "null", "~", "01", "a: b"]))
def test_a_file_reads_back_as_it_was_written(tmp_path_factory, text, label):
    example = PromptExample(text=text, label=label, evidence=(text,))
    parameters = {"temperature": None, "seed": 1, "top_p": 1e-7, "think": False}
    labels = {label: "?", "other": None}
    file = LlmFile(url="http://127.0.0.1/v1", model="m", labels=labels, examples=(example,), parameters=parameters)
    write_model_file(file, path := tmp_path_factory.getbasetemp() / "written.yaml", comment=text)
    assert read_model_file(path) == file


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_keeps_its_labels_as_typed(server, tmp_path, encoding):
    (tmp_path / "m.yml").write_text(FILE.format(url=server.url), encoding, newline="\r\n")
    assert read_model_file(tmp_path / "m.yml").labels == {"no": "Nein.", "01": "Één."}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("url: {url}\n", "", "'url' is missing"),
        ("kind: llm", "kind: gpt", "line 1: in 'kind'"),
        ("{url}", "127.0.0.1/v1", "line 2: in 'url', give an address"),
        ("{url}", "{url}?key=secret", "no password or query"),
        ("model: m", "model: m\napi_key: secret", "a key does not belong in a file"),
        ("model: m", "model: m\napi_key_env: sk-secret", "line 4: .* and not the key"),
        ("model: m", "model: m\napi_key_env: gsk_secret", "the variable in 'api_key_env' is not set"),
        ("model: m", "model: m\napi_key_env: NO_SUCH_KEY", "NO_SUCH_KEY is not set"),
        ("model: m", "model: m\nmax_call: 5", "line 4: 'max_call' is not a known key"),
        ("model: m", "model: m\nconcurrency: 0", "line 4: in 'concurrency'"),
        ("model: m", "model: m\nparameters: {{stream: true}}", "'stream' is set by shouldknow"),
        ("model: m", "model: m\nexamples: [{{text: a, label: b}}]", "'b' is used"),
        ("model: m", "model: m\nexamples: [{{text: a, label: no, evidence: b}}]", "'b' does not occur"),
        ("  01: Één.\n", "", "at least 2"),
        ("01:", "no:", "line 6: .*appears twice"),
    ],
)
def test_a_wrong_file_is_refused_with_its_line_and_without_its_secret(server, tmp_path, old, new, cause):
    (tmp_path / "m.yaml").write_text(FILE.replace(old, new).format(url=server.url))
    with pytest.raises(InputError, match=cause) as raised:
        load_model(ModelSpec(source=str(tmp_path / "m.yaml")))
    assert "secret" not in str(raised.value)
    assert not server.requests
