import json
import re
from pathlib import Path

import pytest

from tests.workers.extract.pages import markdown

FOLDER = Path(__file__).parent / "cases"
CASES = json.loads((FOLDER / "cases.json").read_text(encoding="utf-8"))
BASE = "https://site.test"


@pytest.mark.parametrize("extractor", ["auto", "full"])
@pytest.mark.parametrize("name", CASES)
def test_case(name, extractor):
    case = CASES[name]
    text = markdown(
        (FOLDER / f"{name}.html").read_bytes(),
        url=f"{BASE}/cases/{name}.html",
        charset=case["content_type"].partition("charset=")[2] or None,
        extractor=extractor,
    )
    assert [wanted for wanted in case["contains"] if wanted.replace("{base}", BASE) not in text] == []
    assert [pattern for pattern in case["matches"] if not re.search(pattern, text, re.M)] == []
    if extractor == "auto":
        assert [unwanted for unwanted in case["lacks"] if unwanted in text] == []
