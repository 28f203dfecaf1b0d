import asyncio
import difflib
import random
import re

import pytest

from common.diff import diff, edits
from common.urls.noise import without_noise
from workers.crawl.comparison import compare


def compared(before, after):
    return asyncio.run(compare({"url": "https://e.example/"} | before, {"url": "https://e.example/"} | after))


@pytest.mark.parametrize("seed", range(3))
def test_both_notations_give_back_both_texts(seed):
    chance = random.Random(seed)

    def line():
        return " ".join(chance.choices(["a", "b", "c", "1.5", "語"], k=chance.randint(0, 4)))

    for _ in range(200):
        old = [line() for _ in range(chance.randint(0, 25))]
        new = list(old)
        for _ in range(chance.randint(0, 4)):
            start = chance.randint(0, len(new))
            new[start : start + chance.randint(0, 3)] = [line() for _ in range(chance.randint(0, 3))]
        found, patched, position = diff(old, new), [], 0
        for text in found.lines:
            if header := re.match(r"@@ -(\d+)(,0)?", text):
                start = int(header[1]) - (not header[2])
                patched, position = patched + old[position:start], start
                continue
            if text[0] != "+":
                assert old[position] == text[1:]
                position += 1
            patched += [text[1:]] if text[0] != "-" else []
        assert patched + old[position:] == new

        words = "\n".join(text for text in found.words if not text.startswith("@@"))
        for sign, other in (("-", r"\{\+.*?\+\}|\[-|-\]"), ("+", r"\[-.*?-\]|\{\+|\+\}")):
            side = "".join(text[1:] for text in found.lines if text[0] in (sign, " "))
            assert re.sub(other, "", words).replace("\n", "") == side


def test_a_diff_is_the_usual_one_with_the_changed_words_marked():
    old = [f"| Item {number} | {number}.50 | in stock |" for number in range(40)]
    new = [*old[:7], "| Item 7 | 9.99 | sold out |", *old[8:30], *old[31:]]
    found = diff(old, new)
    assert found.lines == list(difflib.unified_diff(old, new, lineterm="", n=2))[2:]
    assert "| Item 7 | [-7.50-]{+9.99+} | [-in stock-]{+sold out+} |" in found.words
    assert diff(["今日は晴れです"], ["今日は雨です"]).words[1] == "今日は[-晴れ-]{+雨+}です"


def test_lines_that_all_repeat_still_give_a_small_diff():
    old = ["| yes |", "| no |", ""] * 5_000
    new = ["first", *old[:7_000], "middle", *old[7_000:], "last"]
    assert sum(edit.new_end - edit.new_start + edit.old_end - edit.old_start for edit in edits(old, new)) == 3


def test_long_prose_in_which_every_word_recurs_is_marked_only_where_it_changed():
    chance = random.Random(1)
    old = [" ".join(f"w{chance.randrange(50)}" for _ in range(20)) for _ in range(200)]
    new = [f"{line.partition(' ')[2]} end" for line in old[1:]]
    removed = re.findall(r"\[-(.*?)-\]", "\n".join(diff(old, new).words))
    assert len(" ".join(removed).split()) < 2 * len(old)


@pytest.mark.parametrize(
    "address",
    [
        "/a?_wpnonce={hex}&post=3",
        "/a?x=1&amp;csrf_token={hex}",
        "/a.png?{time}",
        "/a?generated={time}000#part",
        "/a?v={hex}",
        "/a;jsessionid={hex}?page=2",
        "/a.pdf?X-Amz-Date=20270102T09{small}00Z&X-Amz-Signature={hex}",
        "/cdn-cgi/l/email-protection#{hex}",
    ],
)
def test_a_token_or_time_in_an_address_is_noise(address):
    first, second = (
        f"[a](https://e.example{address.format(hex=token, time=1_798_000_000 + n, small=10 + n)})"
        for n, token in enumerate(["9f3a61c07be2", "04d7e8b5a913"])
    )
    assert compared({"markdown": first}, {"markdown": second}) == {"change": "same"}


@pytest.mark.parametrize(
    "query", ["page=2", "id=9f3a61c07be24d55", "v=dQw4w9WgXcQ", "t=120", "sid=4711", "p=1798000000", "date=2027-01-02"]
)
def test_what_names_a_page_is_not_noise(query):
    assert without_noise(f"https://e.example/?{query}") == f"https://e.example/?{query}"


def test_a_title_and_a_field_are_changes_and_noise_stays_out_of_the_diff():
    lines = "[a](https://e.example/?token={})\n\n\n\nText {}."
    before = {"markdown": lines.format("a", "one"), "title": "Old", "records": [{"price": 5}]}
    found = compared(before, {"markdown": lines.format("b", "two"), "title": "New", "records": [{"price": 6}]})
    assert "token" not in found["diff"] and "@@ title\n-Old\n+New" in found["diff"]
    assert "Text [-one-]{+two+}." in found["word_diff"] and "[-5-]{+6+}" in found["word_diff"]
