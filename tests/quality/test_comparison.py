"""The rules by which answers are compared, without a service."""

import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskbus.model.agreement import Answer, compare, matches_expected, matches_final

ABSENT = object()
VALUES = [1, 2, "1", "s\u00fcd", "S\u00fcd", None, [1], {"x": "y"}]

objects = st.dictionaries(st.sampled_from("abc"), st.sampled_from(VALUES[:3]) | st.sampled_from(VALUES))
families = st.lists(objects, min_size=2, max_size=7)
mixed_families = st.lists(objects | st.just({}) | st.sampled_from(VALUES), min_size=2, max_size=5)
field_lists = st.none() | st.lists(st.sampled_from("abcd"), min_size=1, max_size=2)


def verdict(results, fields=None):
    """Whether they agree, the final result, and the report."""
    final, report = compare([Answer(json.dumps(result)) for result in results], fields)
    return final is not None, json.loads(final or "null"), json.loads(report)


def respelt(value):
    if isinstance(value, dict):
        return {name: respelt(value[name]) for name in reversed(value)}
    if isinstance(value, list):
        return [*map(respelt, value)]
    if isinstance(value, str):
        return f" {unicodedata.normalize('NFD', value)}\n"
    return value and float(value)


@given(families.filter(any), field_lists)
def test_each_field_goes_to_its_strict_majority(results, fields):
    is_agreed, final, report = verdict(results, fields)
    assert report.keys() == set(fields or (name for result in results for name in result))
    for name, line in report.items():
        votes = [result.get(name, ABSENT) for result in results]
        most = max(map(votes.count, votes))
        assert line == {"agreed": most > len(votes) / 2, "votes": most, "of": len(votes)}
        assert not is_agreed or votes.count(final.get(name, ABSENT)) == most
    assert is_agreed == all(line["agreed"] for line in report.values())


@given(mixed_families, st.randoms())
def test_order_and_spelling_change_nothing(results, chance):
    others = [chance.choice([result, respelt(result)]) for result in chance.sample(results, len(results))]
    (is_agreed, final, report), other = verdict(results), verdict(others)
    assert (is_agreed, report) == (other[0], other[2])
    assert Answer(json.dumps(final)).whole == Answer(json.dumps(other[1])).whole


@given(mixed_families)
def test_an_answer_that_most_gave_is_final(results):
    assert verdict(results + results[-1:] * len(results))[:2] == (True, results[-1])


@pytest.mark.parametrize(
    ("left", "right", "is_same"),
    [
        ("120.50", "1.205e2", True),
        ("0", "-0.0", True),
        ("1e70", "1" + "0" * 70, True),
        ("0.1", "0.10000000000000000001", False),
        ("9007199254740993", "9007199254740992", False),
        ("1", "true", False),
        ("1", '"1"', False),
        ('"a b"', '"a  b"', False),
        ('"a"', '"A"', False),
        ('""', "null", False),
        ("[1, 2]", "[2, 1]", False),
        ("[]", "{}", False),
        ('{"a": null}', "{}", False),
        ('{"a": {"x": " 1", "y": 2}}', '{"a": {"y": 2.0, "x": "1"}}', True),
    ],
)
def test_what_counts_as_the_same(left, right, is_same):
    assert compare([Answer(left), Answer(right)], None).final_result == (left if is_same else None)


def test_a_final_result_is_assembled_from_values_as_they_were_sent():
    texts = ['{"a":1.50,"b":0,"c":3,"d":0}', '{"a":0,"b":2.000,"c":3}', '{"a":1.5,"b":2,"c":0}']
    assert compare([*map(Answer, texts)], None).final_result == '{"a":1.50,"b":2.000,"c":3}'


def test_an_empty_object_outvotes_other_json():
    assert verdict(["text", {}, {}]) == (True, {}, {"$": {"agreed": True, "votes": 2, "of": 3}})


def test_fields_that_are_not_compared_come_from_an_answer_of_the_majority():
    results = [{"total": total, "note": note} for total, note in ((1, "x"), (2, "y"), (2, "z"))]
    assert verdict(results, ["total"])[:2] == (True, results[1])
    assert verdict(results, []) == (True, results[0], {})
    assert not verdict(results)[0]


@pytest.mark.parametrize(
    ("truth", "fields", "as_expected", "as_final"),
    [
        ({"a": 1, "b": " x"}, None, True, True),
        ({"a": 1}, None, True, False),
        ({"a": 1, "b": "y"}, None, False, False),
        ({"a": 1, "b": "y"}, ["a"], True, True),
        ({"b": "y"}, ["a"], False, False),
        ({}, None, False, False),
        ("x", ["a"], False, False),
    ],
)
def test_marks(truth, fields, as_expected, as_final):
    pair = Answer('{"a": 1.0, "b": "x"}'), Answer(json.dumps(truth))
    assert (matches_expected(*pair, fields), matches_final(*pair, fields)) == (as_expected, as_final)
