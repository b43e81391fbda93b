import re

import pytest

from devtools.service import running_service
from tests.docs.examples import PAGES, README, Example, check_examples, examples_of


@pytest.mark.parametrize("page", [page for page in PAGES if examples_of(page)], ids=lambda page: page.name)
def test_examples_do_what_the_page_says(page, folder):
    prelude = [example for example in examples_of(README) if example.is_prelude and page != README]
    with running_service(folder / "taskbus-data") as service:
        check_examples(prelude + examples_of(page), service)


def test_the_readmes_python_prints_what_it_says(folder):
    (code,) = re.findall("```python\n(.*?)```", README.read_text("utf-8"), re.DOTALL)
    example = Example(f"python - <<'END'\n{code}END\n", False, code.rpartition("# ")[2])
    with running_service(folder / "taskbus-data") as service:
        check_examples([example], service)


@pytest.mark.parametrize(
    ("script", "output", "complaint"),
    [
        ("false\n", None, "failed"),
        ("echo one\n", "two", "instead of"),
        ("curl -s http://127.0.0.1:8000/v1/queues\n", "...", "unauthenticated"),
    ],
)
def test_a_wrong_example_is_caught(service, script, output, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check_examples([Example(script, False, output)], service)
