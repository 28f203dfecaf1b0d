"""Crawl4AI's best-first crawl. It scores only URLs, so its pages are also ranked by BM25 over their text."""

import json
import os
import re
import sys
import time

import uvloop
from rank_bm25 import BM25Okapi
from snowballstemmer import stemmer

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"  # Or importing it asks the internet.
from crawl4ai import AsyncWebCrawler, BestFirstCrawlingStrategy, CrawlerRunConfig, KeywordRelevanceScorer
from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy

stem = stemmer("english").stemWord


def ranked(pages, scores):
    return [page.url for _, page in sorted(zip(scores, pages, strict=True), key=lambda pair: -pair[0])]


async def ask(crawler, seed, keywords, depth, max_pages):
    # A stem's last letter may be changed ("queri"), and the scorer looks for plain substrings.
    scorer = KeywordRelevanceScorer([os.path.commonprefix([word, stem(word)]) for word in keywords])  # noqa: RUF071
    strategy = BestFirstCrawlingStrategy(depth, url_scorer=scorer, max_pages=max_pages)
    config = CrawlerRunConfig(deep_crawl_strategy=strategy, verbose=False, mean_delay=0, max_range=0)
    start = time.perf_counter()
    pages = [page for page in await crawler.arun(seed, config=config) if page.success]
    seconds = time.perf_counter() - start
    texts = [re.findall(r"\w+", str(page.markdown).lower()) for page in pages]
    stems = {word: stem(word) for word in set().union(*texts)}
    by_text = BM25Okapi([[stems[word] for word in text] for text in texts]).get_scores([*map(stem, keywords)])
    return [ranked(pages, [page.metadata["score"] for page in pages]), ranked(pages, by_text)], seconds


async def main(questions):
    """Prints each question's two rankings as its `pages`, and its `seconds`."""
    async with AsyncWebCrawler(crawler_strategy=AsyncHTTPCrawlerStrategy(), verbose=False) as crawler:
        pages, seconds = zip(*[await ask(crawler, **question) for question in json.loads(questions)], strict=True)
    print(json.dumps({"pages": pages, "seconds": seconds}))


uvloop.run(main(*sys.argv[1:]))
