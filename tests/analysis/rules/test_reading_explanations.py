"""The explanations here are model-written."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.io.formats.datasets import read_data
from shouldknow.analysis.rules import Rule, collect_rules, read_explanation
from shouldknow.analysis.rules.labelling import Matcher
from shouldknow.analysis.rules.language import grammar
from shouldknow.analysis.rules.language.parsing import MOST_CHARACTERS, MOST_TERMS
from shouldknow.analysis.rules.rule import RuleOrigin
from shouldknow.analysis.rules.wording import in_words
from tests.analysis.rules.items import FILM, FOUNDING, SOUP, TREEBANK, embed, item

SAYINGS = {
    "“founded by” is between S and O": [
        "the words 'founded by' come between the object and the subject",
        '"founded by" is in between <O> and <S>',
        "Because the phrase ``founded by'' connects OBJ-ORGANIZATION to SUBJ-PERSON.",
        "“Founded by” sits in the middle of X and Y",
        '‘founded by" links Acme with Lovelace',
        "founded by comes between the two entities",
        'The phrase "founded by," is between the two',
        'the phrase "founded by is between the person and the company',
        "teh words 'founded by' apear betwen the subjet and the objcet",
        'Between OBJ and SUBJ, the phrase "founded by" appears.',
        'SUBJ and OBJ sandwich the term "founded by"',
        "SUBJ is linked to OBJ by «founded by»",
        'they have "founded by" between them',
        "The words between e1 and e2 include 'founded by'",
    ],
    "S and O are at most 5 words apart": [
        "they are at most five words apart",
        "there are fewer than six words separating the subject and object",
        "SUBJ and OBJ are separated by no more than 5 words",
        "SUBJ is no further than 5 tokens from OBJ",
        "SUBJ and OBJ are within five words of each other",
        "The distance between SUBJ and OBJ is <= 5",
        "There are five words or less between them",
        "between X and Y there aren't more than 5 words",
    ],
    "S and O are 2 to 6 words apart": [
        "The number of words between SUBJ and OBJ is between 2 and 6",
        "there are at least 2 and at most 6 words between X and Y",
    ],
    "O is before S": [
        "SUBJ follows OBJ",
        "OBJ is in front of SUBJ",
        "the organization comes first",
        "SUBJ is preceded by OBJ",
        "'Acme Corp' is to the left of 'Ada Lovelace'",
        "X comes before Y",
    ],
    "“young” is directly before S": [
        "'young' is the word before SUBJ",
        "The word right before SUBJ is 'young'",
        "Directly before SUBJ is the word 'young'",
        '"young" immediately precedes the subject',
        "SUBJ has 'young' just to its left",
    ],
    "“founded” is at most 3 words after O": [
        "'founded' is within 3 words to the right of OBJ",
        "'founded' follows OBJ by no more than three words",
        "'founded' does not occur more than 3 words after OBJ",
        "one of the three words after OBJ is 'founded'",
        "within three words after OBJ, the word 'founded' appears",
    ],
    "“founded” is exactly 1 word after O": ["The second word after OBJ is 'founded'", "'founded' is 2 words after Y"],
    "“founded” is before S, and “founded” and S are at most 3 words apart": [
        '"founded" precedes SUBJ with no more than 3 words in between',
        '"founded" precedes SUBJ and they are at most 3 words apart',
    ],
    "S is of type Peop, and O is of type Org": [
        "SUBJ is a person and OBJ is an organisation",
        "The subject's type is PER. The type of the object is Org.",
    ],
    "S and O have different types": ["SUBJ and OBJ do not have the same type"],
    "“,” is not between S and O": ["there isn't a comma between them", "there is no ',' between SUBJ and OBJ"],
    "“sold” is not before S, and “bought” is not before S": [
        "neither 'sold' nor 'bought' precedes SUBJ",
        "'sold' and 'bought' don't come before SUBJ",
    ],
    "“died” is not before S, and “died” is not before O": ['"died" is neither before SUBJ nor before OBJ'],
    "“founded” is in the text, and “not” is not before “founded”": ["it says 'founded' unless 'not' is before it"],
    "“founded” is before S, or “built” is before S": [
        "'founded' or 'built' comes before SUBJ",
        "one of the words 'founded', 'built' is before SUBJ",
    ],
    "(“founded” is before S, or “built” is after S), and O ends with “corp”": [
        "('founded' is before SUBJ or 'built' is after SUBJ) and OBJ ends in 'Corp'"
    ],
    "O is before “founded”, and “founded” is before S": [
        "OBJ is followed by 'founded' which is followed by SUBJ",
        "OBJ followed by 'founded' followed by SUBJ",
    ],
    "“OBJ was founded by the young SUBJ” is in the text": [
        'OBJ "was founded by the young" SUBJ',
        '"OBJ was founded by the young SUBJ" appears in the sentence',
    ],
    "“was” is between O and “founded”": ["the word 'was' is sandwiched between OBJ and 'founded'"],
    "“founded” is between S and O, and S and O are at most 6 words apart": [
        "SUBJ and OBJ sandwich 'founded' and are no more than 6 words apart",
        "X and Y are in the same sentence, 'founded' is wedged in between them, and they're within 6 words",
    ],
    "O is of type Org, and O is directly before “was”": [
        "OBJ is an ORGANIZATION that directly precedes 'was'",
        "OBJ is a company and OBJ is the word before 'was'",
    ],
    "“founded” and S are exactly 3 words apart": ["'founded' and SUBJ are 3 words apart"],
    "S is exactly 2 words long": ["the subject is two words long"],
    "O is exactly 2 words after the start of the text": ["There are 2 words before OBJ"],
    "the text ends with “paris”": ["'Paris' is at the end of the sentence"],
    "a number is before O": ["a number comes before OBJ"],
}
ELSEWHERE = [
    (TREEBANK, "''s daughter' links SUBJ and OBJ", "“'s daughter” is between S and O"),
    (TREEBANK, "'didn't die (' comes after OBJ", "“didn't die (” is after O"),
    (TREEBANK, "there is one word between them", "S and O are exactly 1 word apart"),
    (TREEBANK, "there are three words between them", "S and O are exactly 3 words apart (counting punctuation)"),
    (TREEBANK, "OBJ is surrounded by commas", "O is between “,” and “,”"),
    (SOUP, "The term is followed by 'not' within two words", "S is at most 2 words before “not”"),
    (SOUP, "'not' is directly after $T$", "“not” is directly after S (small words aside)"),
    (SOUP, "not very good comes after the soup", "“not very good” is after S"),
    (SOUP, "'delicious' follows it", "“delicious” (or “dellicious”) is after S"),
    (FILM, "'dull' appears twice", "“dull” is in the text exactly 2 times"),
    (FILM, "the review says dull", "“dull” is in the text"),
    (FILM, 'contains "didn’t" but not "great"', "“didn’t” is in the text, and “great” is not in the text"),
    (item("马云创立了阿里巴巴", "马云", "阿里巴巴"), "「创立」 is between X and Y", "“创立” is between S and O"),
]


def understood(reading):
    return in_words(reading.condition).replace("the subject", "S").replace("the object", "O")


@pytest.mark.parametrize(
    ("instance", "why", "meaning"),
    [(FOUNDING, why, meaning) for meaning, sayings in SAYINGS.items() for why in sayings] + ELSEWHERE,
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_many_sayings_have_one_meaning(instance, why, meaning):
    reading = read_explanation(why, instance)
    assert reading.fires, reading.problem
    # With X as the object, or the pair named the other way round, it is the same order.
    assert understood(reading).replace("S is after O", "O is before S") == meaning


@pytest.mark.parametrize(
    ("why", "untrue"),
    [
        ("'acquired' is between SUBJ and OBJ", "“acquired” is between the subject and the object"),
        ("'founded' is between them and SUBJ precedes OBJ", "the subject is before the object"),
        ("there are at most 4 words between them", "the subject and the object are at most 4 words apart"),
        ("'founded' is not between them", "“founded” is not between the subject and the object"),
        ("'founded' is directly before SUBJ", "“founded” is directly before the subject"),
        ("OBJ is a person", "the object is of type Peop"),
    ],
)
def test_what_is_not_true_of_its_item_is_parsed_but_does_not_fire(why, untrue):
    reading = read_explanation(why, FOUNDING)
    assert reading.condition is not None
    assert (reading.fires, reading.failed_part) == (False, untrue)


@pytest.mark.parametrize(
    ("why", "part"),
    [
        ("'founded' is between SUBJ and OBJ and the moon is cheese", "the moon is cheese"),
        ("'founded' is between them and 'young' rhymes with orange", "'young' rhymes with orange"),
        ("SUBJ and OBJ are in the sentence", "SUBJ and OBJ are in the sentence"),
        ("It just feels right", "feels"),
        ("SUBJ is between SUBJ and OBJ", "SUBJ is between SUBJ and OBJ"),
        ("...", "..."),
    ],
)
def test_what_cannot_be_parsed_is_named(why, part):
    reading = read_explanation(why, FOUNDING)
    assert reading.condition is None
    assert reading.failed_part == part
    assert part in reading.problem


def test_words_that_were_passed_over_are_reported():
    reading = read_explanation("'founded' is obviously between them, which means that Ada made it", FOUNDING)
    assert reading.fires
    assert reading.ignored == ("obviously", "which means that Ada made it")


def test_code_is_only_text(tmp_path):
    target = tmp_path / "made"
    assert read_explanation(f"__import__('pathlib').Path({str(target)!r}).touch()", FOUNDING).condition is None
    assert not target.exists()
    assert not read_explanation("'.*' is between them", item("Ada founded Acme", "Ada", "Acme")).fires


def test_long_explanations_are_refused_before_parsing():
    grammar.parse.cache_clear()
    assert "the most is 1,000" in read_explanation("x" * (MOST_CHARACTERS + 1), FOUNDING).problem
    assert f"more than {MOST_TERMS} terms" in read_explanation("( " * (MOST_TERMS + 1), FOUNDING).problem
    assert grammar.parse.cache_info().misses == 0


def test_no_word_belongs_to_two_terminals():
    entries = [
        entry for _, listed in grammar._TERMINAL.findall(grammar._source()) for entry in grammar._ENTRY.findall(listed)
    ]
    assert len(entries) == len(grammar.vocabulary())


ODD = ["SUBJ", "Y", "$T$", "'founded'", '"dull"', "','", "'SUBJ , OBJ'", "3", "0th", "9" * 30, "person", "it", "'", "“"]
ODD += ["''", "\u0301", "\0", "٣", "²", "🙂", "马", "' '", "'\u200b'", "İ"]
KNOWN = sorted({terminal: " ".join(words) for words, terminal in grammar.vocabulary().items()}.values())


@st.composite
def damaged(draw):
    words = draw(st.sampled_from([why for sayings in SAYINGS.values() for why in sayings])).split()
    at = draw(st.integers(0, len(words)))
    words[at : at + draw(st.integers(0, 2))] = draw(st.lists(st.sampled_from(ODD + KNOWN), max_size=2))
    return " ".join(words)


def check_any_text(why, instance):
    reading = read_explanation(why, instance)
    assert reading.fires != bool(reading.problem)
    if reading.condition is not None:
        rule = Rule(label="a", condition=reading.condition, sources=(RuleOrigin(instance_id="a", sentence=""),))
        assert rule.text and Rule.model_validate_json(rule.model_dump_json()) == rule
        assert bool(Matcher([rule]).match(instance)) == reading.fires
        assert any(match.score == 1 for match in Matcher([rule], embed=embed).match(instance)) == reading.fires


@settings(max_examples=60)
@given(damaged() | st.text(max_size=30), st.sampled_from([FOUNDING, TREEBANK, SOUP, FILM]))
def test_any_text_gives_a_storable_rule_or_a_problem(why, instance):
    check_any_text(why, instance)


@pytest.mark.parametrize("why", [*ODD, "'SUBJ' 'SUBJ'", "'\u200b' is before SUBJ", "the 0th word after OBJ is 'was'"])
def test_odd_texts(why):
    check_any_text(why, FOUNDING)
    check_any_text(why, FILM)


@pytest.mark.slow
def test_nexts_public_explanations_fire(public_data):
    files = (public_data / "next" / f"{name}.json" for name in ("semeval", "restaurant", "laptop"))
    written = [entry for path in files for entry in collect_rules(read_data(path), AnalysisOptions()).written]
    assert len(written) == 348
    assert sum(entry.reading.fires for entry in written) >= 0.95 * 348
