from urllib.parse import urlsplit


def page(title, text="", **links):
    """A page whose links are given as `path="label"`."""
    items = "".join(f'<li><a href="/{path}">{label}</a></li>' for path, label in links.items())
    text = text or f"This page is called {title}, and it has a sentence of its own."
    return f"<!doctype html><title>{title}</title><main><h1>{title}</h1><p>{text}</p><ul>{items}</ul></main>"


def paths(job):
    return [urlsplit(result["url"]).path for result in job["results"]]
