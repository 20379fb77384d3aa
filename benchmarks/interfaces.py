"""Time the named queries and the dashboard's pages on a home with the real sources and a live run.

Run `python -m benchmarks.interfaces ADDRESS` with `phoskg dashboard` running at that address.
"""

import asyncio
import shutil
import statistics
import subprocess
import sys
import time

from playwright.async_api import async_playwright

from cypher.library import named_queries
from phoskg import PhosKG

# Hubs, which have the longest answers.
IDS = {
    "disease": "MESH:D001943",
    "other": "MESH:D015179",
    "site": "P04637_S15",
    "protein": "P04637",
    "kinase": "KINASE:P17612",
}
# Each page, and the last thing that it draws.
PAGES = {
    "?q=alzheimer": "Matches",
    "disease?id=MESH:D000544": "Related diseases",
    "site?id=P04637_S15&why=MESH:D008175": "Functions and processes",
    "protein?id=P04637": "Candidate sites",
    "kinase?id=CDK5": "Sites",
    "explore?kind=protein&id=P04637": "Neighbourhood",
    "models": "Runs",
}
VISITORS = 20
_FOLLOW = """(link, to) => {
    link.setAttribute("href", to);
    link.dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true}));
}"""


def median_seconds(action, *arguments, repeats=15):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action(*arguments)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def time_queries():
    kg = PhosKG()
    for name, named in named_queries().items():
        ids = {each: IDS[each] for each in named.parameters}
        if name == "explain":
            ids["disease"] = kg.query("top-diseases", site=IDS["site"]).disease[0]
        print(f"{name}: {median_seconds(kg.query_rows, name, ids) * 1000:.0f} ms")
    command = [sys.executable, "-m", "phoskg", "query", "top-sites", "--param", "disease=alzheimers"]
    print(f"the whole command: {median_seconds(lambda: subprocess.run(command, capture_output=True), repeats=5):.2f} s")


async def drawn(page, address, path, by_link=False):
    start = time.perf_counter()
    if by_link:
        link = page.locator("a[data-inside]").first
        await link.evaluate(_FOLLOW, path.replace("?q", "search?q"))
    else:
        await page.goto(f"{address}/{path}", timeout=0)
    await page.locator(f'[aria-label="{PAGES[path]}"]').wait_for(timeout=300_000)
    assert not await page.get_by_test_id("stException").count()
    return time.perf_counter() - start


async def time_pages(address):
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, paths = await browser.new_page(), list(PAGES)
        for path in paths:
            loads, clicks = [await drawn(page, address, path) for _ in range(3)][1:], []
            for _ in range(2):
                await drawn(page, address, paths[4 if path != paths[4] else 5])
                clicks.append(await drawn(page, address, path, by_link=True))
            print(f"{path}: by link {statistics.median(clicks):.2f} s, by address {statistics.median(loads):.2f} s")
        visitors = [await browser.new_page() for _ in range(VISITORS)]
        times = await asyncio.gather(*(drawn(each, address, paths[n % len(paths)]) for n, each in enumerate(visitors)))
        print(f"{VISITORS} visitors at once: no error, the last drawn after {max(times):.0f} s")


if __name__ == "__main__":
    time_queries()
    asyncio.run(time_pages(sys.argv[1]))
