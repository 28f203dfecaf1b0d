"""Jobs and results in the shapes of Firecrawl's v2 API."""

import hmac
from typing import Any

Json = dict[str, Any]


def document(result: Json) -> Json:
    own = {"sourceURL": result["requested_url"], "url": result["url"], "statusCode": result["status_code"]}
    return {"markdown": result["markdown"], "metadata": result["metadata"] | own | {"title": result["title"]}}


def webhook_body(job: Json, event: str, result: Json | None, delivery_id: str, metadata: dict[str, str]) -> Json:
    """`job` and `result` are as the API gives them. `event` is `started`, `page` or `finished`."""
    error = result["error"] if result else job["error"] if event == "finished" else None
    if event == "finished":
        event = "failed" if job["status"] == "failed" else "completed"
    return {
        "success": not error,
        "type": f"{'crawl' if job['kind'] == 'crawl' else 'batch_scrape'}.{event}",
        "id": job["id"],
        "webhookId": delivery_id,
        "data": [document(result)] if result and not error else [],
        "metadata": metadata,
    } | ({"error": error["message"]} if error else {})


def webhook_headers(body: bytes, secret: str) -> dict[str, str]:
    return {"X-Firecrawl-Signature": f"sha256={hmac.digest(secret.encode(), body, 'sha256').hex()}"}
