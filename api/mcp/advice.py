"""What an agent should do about an error."""

_GO_ELSEWHERE = "Use another source, and say so."
_BY_KIND = {
    "validation": "Change the arguments, then call again.",
    "not_found": "Check the job id. A key sees only its own jobs.",
    "upstream": "Try once more. If it fails again, use another source or backend.",
    "precondition": "Tell the user what is missing. Do not change the setup yourself.",
    "cancelled": "Call again only if it is still wanted, and ask for less.",
}
_BY_CODE = {
    ("http_404", "http_410", "dns_error"): "Check the URL, or find the page with `search` or `map`.",
    ("http_401", "http_403", "challenge", "robots_disallowed"): f"The site keeps us out. {_GO_ELSEWHERE}",
    ("bad_pdf", "bad_document", "parser_crashed"): f"This file cannot be read. {_GO_ELSEWHERE}",
    ("unsupported_type", "too_large", "tls_error"): f"This cannot be read. {_GO_ELSEWHERE}",
    ("excluded", "not_included", "out_of_scope", "no_pages"): "Widen `scope` or the patterns, or `scrape` the URL.",
    ("blocked_address",): "Only the user can open a private address to agents, in LONGLINE_ALLOW_HOSTS.",
    ("rate_limited", "out_of_credit", "provider_blocked"): "Name another provider in `backends`, or try later.",
    ("http_429",): "The site asks for fewer requests. Try later.",
    ("too_many_jobs",): "Wait for one of your jobs to end, or `cancel` one.",
    ("schedule_not_found",): "Find its id with `schedules`. A key sees only its own.",
    ("schedule_running",): "Wait for that job with `status`.",
    ("unreachable",): "Ask the user to start `longline serve`, or to check LONGLINE_URL.",
    ("stack_restarting",): "Call again.",
    ("stack_failed",): "Ask the user to run `longline doctor`, and to restart this MCP server.",
}


def next_step(kind: str, code: str) -> str:
    return next((step for codes, step in _BY_CODE.items() if code in codes), _BY_KIND[kind])
