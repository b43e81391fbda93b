"""Compares people's answers: numbers by value, and text ignoring outer spaces and composition."""

import unicodedata
from collections import Counter
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw

from taskbus.model.user_json import decode_exactly, encode_canonically

WHOLE = "$"

_read_fields = msgspec.json.Decoder(dict[str, Raw]).decode
_ABSENT = b""


def _normalised(value: Any) -> Any:
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value.strip())
    if isinstance(value, list):
        return [_normalised(item) for item in value]
    if isinstance(value, dict):
        return {name: _normalised(item) for name, item in value.items()}
    return value


def comparable(text: str | Raw) -> bytes:
    """Equal for answers that count as the same."""
    return encode_canonically(_normalised(decode_exactly(text)))


class Answer:
    def __init__(self, text: str) -> None:
        self.text = text
        self.fields = _read_fields(text) if text.startswith("{") else None

    @cached_property
    def whole(self) -> bytes:
        return comparable(self.text)

    @cached_property
    def _votes(self) -> dict[str, bytes]:
        return {name: comparable(value) for name, value in (self.fields or {}).items()}

    def vote(self, field: str | None) -> bytes | None:
        """On one field, or with None on the whole. Leaving a field out is a vote; having no fields is not."""
        if field is None:
            return self.whole
        return None if self.fields is None else self._votes.get(field, _ABSENT)


class Verdict(NamedTuple):
    final_result: str | None  # None without a strict majority on every field
    agreement: str


def _compared(answers: list[Answer], compare_fields: list[str] | None) -> list[str | None]:
    objects = [answer.fields for answer in answers if answer.fields is not None]
    if compare_fields == []:
        return []
    if 2 * len(objects) <= len(answers):
        return [None]
    return list(dict.fromkeys(compare_fields or (name for fields in objects for name in fields))) or [None]


def _assembled(answers: list[Answer], winners: dict[str | None, bytes | None]) -> str:
    """The first answer that is closest to the majority, with the majority's value where it differs."""
    base = max(answers, key=lambda answer: sum(answer.vote(field) == vote for field, vote in winners.items()))
    outvoted = {
        field: vote for field, vote in winners.items() if field is not None and base.vote(field) != vote
    }
    if not outvoted:
        return base.text
    fields = dict(base.fields or {})
    for field, vote in outvoted.items():
        source = next(answer.fields or {} for answer in answers if answer.vote(field) == vote)
        if field in source:
            fields[field] = source[field]
        else:
            fields.pop(field, None)
    return msgspec.json.encode(fields).decode()


def compare(answers: list[Answer], compare_fields: list[str] | None) -> Verdict:
    winners: dict[str | None, bytes | None] = {}
    report = {}
    for field in _compared(answers, compare_fields):
        tally = Counter(vote for answer in answers if (vote := answer.vote(field)) is not None)
        winners[field], votes = tally.most_common(1)[0]
        report[WHOLE if field is None else field] = {
            "agreed": 2 * votes > len(answers),
            "votes": votes,
            "of": len(answers),
        }
    is_settled = all(line["agreed"] for line in report.values())
    return Verdict(_assembled(answers, winners) if is_settled else None, msgspec.json.encode(report).decode())


def matches_final(answer: Answer, final: Answer, compare_fields: list[str] | None) -> bool:
    if compare_fields is None or final.fields is None:
        return answer.whole == final.whole
    return all(answer.vote(field) == final.vote(field) for field in compare_fields)


def matches_expected(answer: Answer, expected: Answer, compare_fields: list[str] | None) -> bool:
    """A known answer need only name the fields that matter, and of those the queue's count, if any are."""
    if not expected.fields:
        return answer.whole == expected.whole
    fields = [field for field in compare_fields or () if field in expected.fields] or expected.fields
    return all(answer.vote(field) == expected.vote(field) for field in fields)
