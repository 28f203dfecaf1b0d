"""What the browser makes of a page."""

import asyncio
import struct

import pytest

from models.errors import PageError
from tests.workers.fetch.servers import after, hang, html

pytestmark = pytest.mark.asyncio(loop_scope="module")

# Scripts spell their text in lower case, so only a script that ran can have put the capitals there.
SAY = "<body><script>say = (text, box = document.body) => box.append(text.toUpperCase())</script>"
MENU = f"<nav>{'Menu entry ' * 60}</nav>"
ARTICLE = f"<p>{'Running text ' * 60}</p>"
LATE = {
    "slower-beside-a-menu": "fetch('/slower').then(() => fetch('/data')).then(() => say('late'))",
    "slower-behind-a-spinner": f"""document.body.innerHTML += '{ARTICLE}<p aria-busy=true>';
        fetch('/slower?too').then(() => say('late'))""",
    "timer": "setTimeout(say, 1500, 'late')",
    "chain": "setTimeout(() => setTimeout(() => fetch('/data').then(r => r.text()).then(say), 300), 300)",
    "request": "fetch('/slow').then(r => r.text()).then(say)",
    "waterfall": """(async () => {
        for (const body of 'abcd') await fetch('/data', {method: 'POST', body});
        say('late') })()""",
    "after-slow": "fetch('/slow?too').then(() => setTimeout(() => fetch('/data').then(() => say('late')), 300))",
    "module": "import('/module.js')",
    "sliced": """const {port1, port2} = new MessageChannel(), end = Date.now() + 900;
        port1.onmessage = () => Date.now() < end ? port2.postMessage(0) : say('late'); port2.postMessage(0)""",
    "worker": """const code = `fetch('${origin}/slow?worker').then(r => r.text()).then(postMessage)`;
        new Worker(URL.createObjectURL(new Blob([code]))).onmessage = (event) => say(event.data)""",
    "on-sight": "new IntersectionObserver(() => requestAnimationFrame(() => say('late'))).observe(document.body)",
    "moved": "setTimeout(() => location = '/timer', 100)",
}
ENDLESS = {
    "poll": "setInterval(() => fetch('/data?t=' + Math.random().toString(16)), 50)",
    "long-poll": "fetch('/hang')",
    "clock": "setInterval(() => document.querySelector('b').textContent = Date.now(), 10)",
    "animation": "(function draw() { requestAnimationFrame(draw) })()",
    "dialogs": "alert(1); confirm(2); open('/data'); onbeforeunload = () => 'Stay'",
}


async def render_all(session, site, scripts, body=MENU):
    site.pages |= {f"/{name}": f"{SAY}{body}<b></b><script>{code}</script>" for name, code in scripts.items()}
    documents = await asyncio.gather(*(session.render(f"{site.url}/{name}") for name in scripts))
    return dict(zip(scripts, documents, strict=True))


async def test_late_text_is_caught(job, serve):
    module = {"text": "say('late')", "content_type": "text/javascript"}
    site = await serve({"/data": after(0.1, "late"), "/slow": after(3.1, "late"), "/module.js": module})
    site.pages["/slower"] = after(5.8, "late")
    documents = await render_all(job(), site, LATE)
    assert [name for name, document in documents.items() if "LATE" not in document.body] == []
    assert documents["moved"].url == site.url + "/timer"


async def test_endless_activity_does_not_hold_a_page(job, serve):
    site = await serve({"/data": "tick", "/hang": hang})
    documents = await render_all(job(page_timeout=600), site, ENDLESS, ARTICLE)
    assert all("Running text" in document.body for document in documents.values())
    assert len(site.seen("/data")) < 80  # A visit held to the last would see 160 polls.


async def test_hash_routes_are_separate_pages(job, serve):
    site, session = await serve({"/": f"{SAY}Route<script>say(location.hash)</script>"}), job()
    for route in ("#/one", "#/two"):
        document = await session.render(f"{site.url}/{route}")
        assert (document.url, route.upper() in document.body) == (f"{site.url}/{route}", True)
    assert (await session.render(site.url + "/#anchor")).url == site.url + "/"


@pytest.mark.parametrize("flags", ["", "--site-per-process"])  # The second is how a full Chromium runs.
async def test_frames_are_inlined_with_their_links(job, web, own_web, serve, names, flags):
    other = await serve(
        {
            "/docs/inner": f"{SAY}<a href=next>Next</a><img srcset='a.png 1x, b.png 2x'><iframe src=deep></iframe>"
            "<script>setTimeout(say, 200, 'article')</script>",
            "/docs/deep": "<p>Deepest",
        }
    )
    names["other.test"], other_url = ["127.0.0.1"], other.url.replace("127.0.0.1", "other.test")
    site = await serve(
        {
            "/": f"<p>Before</p><iframe src={other_url}/docs/inner></iframe><iframe src=/hang></iframe>"
            "<iframe src=/missing></iframe><iframe hidden src=/ad></iframe><p>After</p>",
            "/set": f"<frameset cols=50%,50%><frame src=/ad><frame src={other_url}/docs/deep></frameset>",
            "/ad": "<p>Advert",
            "/hang": hang,
        }
    )
    session = job(on=own_web(browser_args=flags) if flags else web)
    page, frameset = [d.body for d in await asyncio.gather(*(session.render(site.url + p) for p in ("/", "/set")))]
    order = ["Before", f'href="{other_url}/docs/next"', f"{other_url}/docs/b.png 2x", "Deepest", "ARTICLE", "After"]
    assert sorted(order, key=page.index) == order
    assert "Advert" not in page and "Not found" not in page
    assert frameset.index("<body") < frameset.index("Advert") < frameset.index("Deepest")


async def test_shadow_roots_are_inlined_in_reading_order(job, serve):
    page = """<div id=host><i slot=b>Third</i><i slot=a>First</i><i slot=none>Unslotted</i></div>
        <div><template shadowrootmode=open><p>Fifth</p></template></div><noscript>Enable scripts</noscript>
        <script>host.attachShadow({mode: 'open'}).innerHTML =
            '<slot name=a></slot>Second<slot name=b></slot><slot name=c>Fourth</slot>';
        document.currentScript.remove()</script>"""
    body = (await job().render((await serve({"/": page})).url + "/")).body
    order = ["First", "Second", "Third", "Fourth", "Fifth"]
    assert sorted(order, key=body.index) == order
    assert "Unslotted" not in body and "Enable scripts" not in body


@pytest.mark.parametrize(("items", "turns", "expected"), [(3, 50, 3), (1_000, 3, 4)])
async def test_scrolling_is_bounded(job, serve, items, turns, expected):
    feed = f"""<main></main><hr><script>
        const main = document.querySelector('main');
        const add = () => main.innerHTML += '<p style="height:200vh">' + 'item'.toUpperCase();
        add();
        new IntersectionObserver(
            ([hr]) => hr.isIntersecting && main.children.length < {items} && fetch('/data').then(add))
            .observe(document.querySelector('hr'))</script>"""
    site = await serve({"/": feed, "/data": "more"})
    assert (await job(scroll=turns).render(site.url + "/")).body.count("ITEM") == expected


async def test_actions_and_wait_for(job, serve):
    site = await serve(
        {
            "/": "<button onclick='document.forms[0].hidden = false'>Search</button>"
            "<form action=/found hidden><input name=q></form>",
            "/found": f"{SAY}<p id=hit></p><script>say(location.search)</script>",
        }
    )
    actions = [
        {"type": "click", "selector": "button"},
        {"type": "type", "selector": "input", "text": "cod"},
        {"type": "press", "key": "Enter"},
        {"type": "wait", "selector": "#hit"},
        {"type": "scroll"},
        {"type": "wait", "seconds": 0},
    ]
    document = await job(wait_for="button", actions=actions).render(site.url + "/")
    assert (document.url, "?Q=COD" in document.body) == (site.url + "/found?q=cod", True)


@pytest.mark.parametrize("mobile", [False, True])
async def test_a_click_waits_until_its_target_can_take_it(job, serve, mobile):
    page = f"""{SAY}<button hidden></button><p style=height:3000px></p><x-app id=app></x-app>
        <div id=cover style="position:fixed;inset:0" onclick="say('cover')"></div><script>
        app.attachShadow({{mode: 'open'}}).innerHTML = '<button style=margin-left:800px><b>Go</b></button>';
        app.shadowRoot.firstChild.onclick = (event) => say('trusted ' + event.isTrusted);
        document.fonts.ready.then(() => cover.animate([], 400).finished).then(() => cover.remove())</script>"""
    actions = [{"type": "click", "selector": selector} for selector in ("button", "body x-app > button")]
    body = (await job(actions=actions, mobile=mobile).render((await serve({"/": page})).url + "/")).body
    assert (body.count("TRUSTED TRUE"), "COVER" in body) == (2, False)


async def test_keys_act_as_on_a_keyboard(job, serve):
    form = "<form id=f action=/sent><input name=a value=old><input name=b><input name=c type=checkbox></form>"
    site = await serve({"/": f"{form}<script>onkeyup = e => {{ e.keyCode == 27 && f.submit() }}</script>"})
    site.pages["/sent"] = "<p>Sent"
    text, keys = "Pa$$ +.é😀x", ["Backspace", "Tab", "KeyQ", "Shift+KeyQ", "Home", "+", "Tab", "Space", "Escape"]
    actions = [
        {"type": "click", "selector": "input"},
        {"type": "press", "key": "Control+a"},
        {"type": "type", "text": text},
        *({"type": "press", "key": key} for key in keys),
    ]
    await job(actions=actions).render(site.url + "/")
    assert dict(site.seen("/sent")[0].query) == {"a": text[:-1], "b": "+qQ", "c": "on"}


async def test_a_step_that_fails_is_named(job, serve):
    site = await serve({"/": "<p>Hello"})

    async def error(**options):
        with pytest.raises(PageError) as caught:
            await job(**options).render(site.url + "/")
        return caught.value.code, caught.value.message

    code, message = await error(wait_for="#never", page_timeout=3)
    assert (code, "#never" in message) == ("wait_for_timeout", True)
    code, message = await error(actions=[{"type": "press", "key": "Nonsense"}])
    assert (code, "Action 1 (press)" in message, "Nonsense" in message) == ("action_failed", True, True)


async def test_pictures_load_only_for_a_screenshot(job, serve):
    page = """<style>@font-face { font-family: f; src: url(/font) } p { font-family: f; height: 2000px }</style>
        <p>Text<img src=/image onerror=this.remove()><video src=/video autoplay></video>"""
    site = await serve({"/": page})
    document = await job().render(site.url + "/")
    assert ([request.path for request in site.requests], document.screenshot) == (["/"], None)
    assert '<img src="/image"' in document.body
    picture = (await job(formats=["screenshot"]).render(site.url + "/")).screenshot
    assert site.seen("/image") and site.seen("/font")
    assert picture.startswith(b"\x89PNG") and 2_000 < struct.unpack(">I", picture[20:24])[0] < 2_100


async def test_a_phone_screenshot_has_all_of_a_page_that_is_shrunk_to_fit(job, serve):
    site = await serve({"/": "<body style=margin:0><p style='margin:0;width:980px;height:4900px'>Wide"})
    picture = (await job(formats=["screenshot"], mobile=True).render(site.url + "/")).screenshot
    assert struct.unpack(">II", picture[16:24]) == (980, 4_900)


async def test_scripts_see_their_origins_cookies_under_a_strict_policy(job, serve):
    policy = {"Content-Security-Policy": "script-src 'nonce-n'; require-trusted-types-for 'script'"}
    page = "<body><script nonce=n>setTimeout(() => document.body.append(`[${document.cookie}]`))</script>"
    site, other = await serve({"/": html(page, headers=policy)}), await serve({"/": page})
    session = job(cookies={site.url: {"token": "t"}})
    assert "[token=t]" in (await session.render(site.url + "/")).body
    assert "[]" in (await session.render(other.url + "/")).body


@pytest.mark.parametrize("mobile", [False, True])
async def test_client_hints_agree_with_the_user_agent(job, serve, mobile):
    site = await serve({"/": "<p>Hello"})
    await job(mobile=mobile).render(site.url + "/")
    headers = site.seen("/")[0].headers
    assert headers["User-Agent"].startswith("Longline/") and headers["Accept-Language"].startswith("en-US")
    assert headers.get("Sec-CH-UA-Platform", '""') in (['"Android"'] if mobile else ['""', '"Linux"', '"macOS"'])
    assert headers.get("Sec-CH-UA-Mobile", "?0") == f"?{mobile:d}"
