"""What a job asks to be done on a page: waiting, clicking, typing, scrolling."""

import asyncio
from time import monotonic

from playwright.async_api import FloatRect, Locator, Page

from models.requests.pages import Action, Click, Press, Scroll, Type, Wait
from workers.fetch.browser.settle import Snapshot, settle
from workers.fetch.browser.tab import Tab

_SCREENSHOT_HEIGHT = 16_384


async def wait_for(page: Page, selector: str) -> None:
    await page.locator(f"css={selector}").first.wait_for(state="attached")


async def perform(page: Page, action: Action) -> None:
    match action:
        case Click(all=True):
            await page.locator(f"css={action.selector}").evaluate_all("all => all.forEach(one => one.click?.())")
        case Click():
            await _visible(page, action.selector).click()
        case Type():
            if action.selector:
                await _visible(page, action.selector).click()
            await page.keyboard.type(action.text)
        case Press():
            await page.keyboard.press(action.key)
        case Wait(selector=str(selector)):
            await wait_for(page, selector)
        case Wait():
            await asyncio.sleep(action.seconds or 0)
        case Scroll():
            await page.evaluate("screens => __longline.scroll(screens)", 1 if action.direction == "down" else -1)


async def scroll_through(tab: Tab, snapshot: Snapshot, times: int, until: float) -> Snapshot:
    """Scroll to the bottom until that brings nothing new, at most `times` times, and no later than `until`."""
    for _ in range(times):
        if monotonic() >= until or not await tab.page.evaluate("__longline.scroll(Infinity)"):
            break
        tab.traffic.forget_polls()
        snapshot = await settle(tab, until)
    return snapshot


async def screenshot(tab: Tab, full_page: bool) -> bytes:
    if not full_page:
        return await tab.page.screenshot()
    # More than the viewport's, if a phone has shrunk the page to fit.
    width = round((await tab.cdp.send("Page.getLayoutMetrics"))["cssVisualViewport"]["clientWidth"])
    area: FloatRect = {"x": 0, "y": 0, "width": width, "height": _SCREENSHOT_HEIGHT}
    return await tab.page.screenshot(full_page=True, clip=area)


def _visible(page: Page, selector: str) -> Locator:
    return page.locator(f"css={selector}").filter(visible=True).first
