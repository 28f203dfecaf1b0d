"""A result's records as rows of a table, and the counts that a job keeps of them."""

from typing import Any

Json = dict[str, Any]


def rows_of(result: Json) -> list[Json]:
    """Its records. A model's reply that only wraps a list, as `{"products": […]}` does, gives the list's items."""
    records: list[Json] = result.get("records") or []
    if len(records) == 1 and len(records[0]) == 1 and "record_urls" not in result:
        (inner,) = records[0].values()
        if isinstance(inner, list) and all(isinstance(item, dict) for item in inner):
            return inner
    return records


def is_filled(value: Any) -> bool:
    return value is not None and value != "" and value != []


def is_model_error(code: str) -> bool:
    """Whether an entry of `record_errors` says that the language model gave no answer."""
    return code == "max_tokens" or code.startswith("llm_")


def tally(result: Json) -> Json:
    """What a result adds to its job's `summary.records`: its rows, those with a value by field, and its errors."""
    rows = rows_of(result)
    filled: dict[str, int] = {}
    for row in rows:
        for name, value in row.items():
            filled[name] = filled.get(name, 0) + is_filled(value)
    errors = [(error["code"], error["message"]) for error in result.get("record_errors", ())]
    return {"rows": len(rows), "filled": filled, "errors": errors}
