"""`make screenshot`: writes docs/report.png, the top of the report that refuses the demo's project."""

import shutil
import sys
import tempfile
from pathlib import Path

import demo
from support import browser

PICTURE = Path(__file__).parent.parent / "docs/report.png"
MOST_BYTES = 200_000
WIDTH = 1240


def main():
    program = shutil.which("chromium") or sys.exit(f"chromium is not on PATH. {browser.REMEDY}")
    with tempfile.TemporaryDirectory(prefix="draftgate-demo-") as folder:
        root = Path(folder).resolve()
        demo.main(root)
        # The picture is published, so it names no folder of this machine.
        page = root / "refused/report.html"
        page.write_bytes(page.read_bytes().replace(bytes(root), b"~"))
        with browser.chromium(program) as chromium:
            tab = chromium.new_page(viewport={"width": WIDTH, "height": 1600}, color_scheme="light")
            tab.goto(page.as_uri())
            last = tab.locator(".finding").first.bounding_box()
            picture = tab.screenshot(
                clip={"x": 0, "y": 0, "width": WIDTH, "height": last["y"] + last["height"] + 10}
            )
    if len(picture) > MOST_BYTES:
        sys.exit(
            f"The picture has {len(picture):,} bytes, and may have {MOST_BYTES:,}. Show less of the page."
        )
    PICTURE.write_bytes(picture)
    print(f"\nWrote docs/{PICTURE.name}, {len(picture):,} bytes.")


if __name__ == "__main__":
    main()
