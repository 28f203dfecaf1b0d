"""Images get their real address, and players become links to what they play."""

import re

from turbohtml import Element, Text

from workers.extract.html.dom import attr, beside, make
from workers.extract.links import Resolver

PLAYER = "media-player"  # Our tag for any video, audio or embedded player. It is empty, like an image.
_PLAYER_ADDRESS = re.compile(r"/(?:embed|player|videos?)\b|//player\.|\.(?:pdf|mp[34]|webm|ogg|mov|swf)(?:$|[?#])")
_LABELS = {"video": "Video", "audio": "Audio"}  # For players without a title.
_LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original", "data-lazy", "data-orig-src", "data-echo")
_IMAGE_SOURCES = (*_LAZY_SOURCES, "data-srcset", "data-lazy-srcset", "src", "srcset")
_LAZY_NAME = re.compile(r"(?:src|srcset|lazy-?load|-url|-image)$")
_CANDIDATE = re.compile(r"[\s,]*(\S*[^\s,])(?:\s+(\d+(?:\.\d+)?)[wx])?")
_PLACEHOLDER = re.compile(
    r"/(?:spacer|blank|pixel|transparent|placeholder|1x1|loading|loader|lazy|grey)\.(?:gif|png|svg)"
)


def mark_player(element: Element) -> bool:
    """Turn a `video`, `audio`, `iframe`, `embed` or `object` into a `PLAYER`. False if it plays nothing."""
    holders = (element, *element.select("source"))
    addresses = (attr(holder, name) for holder in holders for name in (*_LAZY_SOURCES[:2], "src", "data"))
    address = next((each for each in addresses if each and not each.startswith(("about:", "blob:", "data:"))), "")
    # Most frames hold advertisements and trackers.
    plays = element.tag in ("video", "audio") or "allowfullscreen" in element.attrs or _PLAYER_ADDRESS.search(address)
    if not (address and plays) or attr(element, "width") in ("0", "1"):
        return False
    element.attrs.update(src=address, kind=_LABELS.get(element.tag, "Media"))
    element.tag = PLAYER
    element.clear()
    return True


def place_player(player: Element, resolver: Resolver, *, wanted: bool) -> None:
    url = _usable(attr(player, "src"), "src", resolver) if wanted and not player.closest("a[href]") else None
    if url and player.parent:
        link = make("a", attr(player, "title").strip() or attr(player, "aria-label").strip() or attr(player, "kind"))
        link.attrs["href"] = url
        player.replace_with(Element("div", None, [link]))
    else:
        player.extract()


def place_image(image: Element, resolver: Resolver, *, wanted: bool) -> None:
    alt = " ".join(attr(image, "alt").split())
    if alt and "emoji" in attr(image, "class"):
        image.replace_with(Text(alt))
        return
    opens_a_fold = alt in ("+", "-") and image.closest("[onclick]")
    url = wanted and not opens_a_fold and image.attr("width") not in ("0", "1") and _source(image, resolver)
    if url and image.parent:
        image.replace_with(Element("img", {"src": url, "alt": alt}))
    else:
        image.extract()


def _source(image: Element, resolver: Resolver) -> str | None:
    for name in _IMAGE_SOURCES:
        if (value := image.attr(name)) and (url := _usable(value, name, resolver)):
            return url
    for name in filter(_LAZY_NAME.search, image.attrs):  # Each lazy loader has its own name.
        if url := _usable(attr(image, name), name, resolver):
            return url
    source = beside(image.previous_siblings) if image.matches("picture > source + img") else None
    return _usable(attr(source, "data-srcset") or attr(source, "srcset"), "srcset", resolver) if source else None


def _usable(value: str, name: str, resolver: Resolver) -> str | None:
    value = value.strip().replace("{width}", "1024")  # Shops leave the size to a script.
    if not value or value.startswith("data:") or value in ("true", "false"):
        return None
    if name.endswith("srcset"):
        value = max(_CANDIDATE.findall(value[:10_000]), key=lambda found: float(found[1] or 1), default=("",))[0]
    url = value and not _PLACEHOLDER.search("/" + value.lower()) and resolver.absolute(value)
    return url.replace("\\", "%5C") if url and url.startswith(("https://", "http://")) else None
