"""The local scorer with its real model, and without it."""

import asyncio
import os
import subprocess
import sys

import numpy as np
import pytest

from common.providers import ProviderSettings
from tests.workers.research.pages import page, paths
from workers.research.scorers.loading import TOKENIZER, WEIGHTS, ModelMissing, load_encoder, locate

MODEL = ProviderSettings.model_fields["research_model"].default
QUESTION = "Is my puppy ill?"
ANSWER = "A young dog that coughs or will not eat should see the vet."


@pytest.fixture(scope="session")
def model_folder():
    locate(MODEL, *WEIGHTS)
    return locate(MODEL, TOKENIZER).parent


@pytest.fixture
def town(site):
    site["/"] = page("Town", a="Parking permits", b="Waste collection", c="Veterinary care for dogs", d="Libraries")
    site["/c"] = page("Animal clinic", ANSWER)
    return site


def test_meaning_finds_a_page_that_shares_no_word(model_folder, research, town):
    job = research(QUESTION, scorer="local", max_pages=2)
    assert (paths(job), job["results"][0]["excerpt"]) == (["/c", "/"], ANSWER)
    assert job["summary"]["scorer"] == "local"
    assert "scorer_fallback" not in job["summary"]
    assert job["summary"]["input_tokens"] > 0


@pytest.mark.parametrize("query", ["???", "dog " * 130 + "puppy", "Ist mein Hündchen krank?", "犬の病気"])
def test_any_query_gives_scores_from_0_to_1(model_folder, research, town, query):
    job = research(query, scorer="local", threshold=0)
    assert job["status"] == "completed"
    assert {0 <= result["score"] <= 1 for result in job["results"] if result["outcome"] == "ok"} == {True}


def test_the_right_link_is_found_among_more_than_the_model_reads(model_folder, research, town):
    permits = {f"p{n}": f"Parking permits in zone {n}" for n in range(3_000)}
    town["/"] = page("Town", **permits, c="Veterinary care for dogs")
    job = research(QUESTION, scorer="local", max_pages=2)
    assert paths(job)[0] == "/c"
    assert job["summary"]["input_tokens"] < 10_000


async def test_a_folder_serves_as_a_model_and_each_text_gets_its_own_vectors(model_folder):
    encoder = await load_encoder(str(model_folder), 30)
    texts = ["dog", "word " * 1_000, "", "a puppy plays in the garden", "税金"]
    together = dict(encoder.embed(texts))
    alone = np.array([embedding.vector for text in texts for _, embedding in encoder.embed([text])])
    assert (alone @ np.array([together[text].vector for text in texts]).T).argmax(axis=1).tolist() == [0, 1, 2, 3, 4]
    assert [len(together[text].tokens) for text in texts[:3]] == [3, 128, 2]
    assert encoder.positions("garden", texts[3]) == [6]
    assert encoder.positions("dog", texts[3]) == []
    puppy, tax, nothing = encoder.estimate(["puppy", "tax", ""], together["dog"].vector)
    assert puppy > tax
    assert nothing == 0


async def test_a_folder_without_a_model_says_what_it_lacks(tmp_path):
    with pytest.raises(ModelMissing, match=r"no onnx/model_quantized\.onnx"):
        await load_encoder(str(tmp_path), 30)


def test_a_cached_model_needs_no_network(model_folder, site):
    code = f"from workers.research.scorers.loading import *; asyncio.run(load_encoder({MODEL!r}, 30))"
    subprocess.run([sys.executable, "-c", code], env=os.environ | {"HF_ENDPOINT": site.url}, check=True)
    assert site.hits == []


@pytest.mark.parametrize(("is_stuck", "says"), [(False, "could not be loaded"), (True, "still being fetched")])
def test_words_take_over_when_the_model_cannot_be_had(new_stack, doubles, town, tmp_path, is_stuck, says):
    async def never(_):
        await asyncio.Event().wait()

    town.reply("/robots.txt", 404)
    town.fallback = never if is_stuck else None
    hub = {"HF_ENDPOINT": town.url, "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}
    stack = new_stack(workers=1, **doubles.env, **hub)
    job = stack.run("research", query="dogs", seeds=[town.url], max_pages=2, timeout=15 if is_stuck else 120)
    assert paths(job)[0] == "/c"
    assert job["summary"]["scorer"] == "words"
    assert says in job["summary"]["scorer_fallback"]
