"""Opens a page in headless Chromium, and does the steps on standard input, one a line.

Usage: browser.py PAGE. It fails if the page throws, logs an error or asks for any other file.
A place is X and Y as fractions of the element's box.

    text SELECTOR            print each match's text, a line each, with single spaces
    colour X Y SELECTOR      print a canvas's red, green and blue there
    click|hover X Y SELECTOR
    wheel X Y SELECTOR       one turn, towards the page
    drag X Y TO_X TO_Y SELECTOR
    key KEY
    eval EXPRESSION          print its value
    shot FILE.png
"""

# The protocol's messages are untyped JSON.
# ruff: noqa: ANN401

import base64
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

FLAGS = [
    "--headless",
    "--no-sandbox",  # CI runs as root
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--remote-debugging-pipe",
]
SETTLED = """new Promise(done => {
    const look = () => document.body?.ariaBusy === 'false' ? done() : setTimeout(look, 5);
    requestAnimationFrame(look);
})"""


class Browser:
    """Speaks the DevTools protocol over Chromium's descriptors 3 and 4."""

    def __init__(self, profile: str) -> None:
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec timeout 120 chromium "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", *FLAGS]
            + [f"--user-data-dir={profile}", "about:blank"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.pending = b""
        self.events: list[Any] = []
        self.session: dict[str, str] = {}

    def receive(self) -> Any:
        assert self.process.stdout
        while b"\0" not in self.pending:
            self.pending += os.read(self.process.stdout.fileno(), 1 << 20) or sys.exit("no reply")
        message, self.pending = self.pending.split(b"\0", 1)
        return json.loads(message)

    def call(self, method: str, **params: Any) -> Any:
        assert self.process.stdin
        request = {"id": 1, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in (message := self.receive()):
            self.events.append(message)
        if "error" in message or "exceptionDetails" in message["result"]:
            sys.exit(f"{method} {params}: {message}")
        return message["result"]

    def evaluate(self, code: str) -> Any:
        reply = self.call(
            "Runtime.evaluate", expression=code, awaitPromise=True, returnByValue=True
        )
        return reply["result"].get("value")

    def open(self, url: str) -> None:
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        for domain in ("Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")
        size = {"width": 1440, "height": 820, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        self.call("Page.navigate", url=url)
        self.evaluate(
            "new Promise(done => document.readyState == 'complete' ? done() : onload = done)"
        )

    def mouse(self, kind: str, x: str, y: str, selector: str, **more: Any) -> None:
        box = self.evaluate(f"{find(selector)}.getBoundingClientRect().toJSON()")
        place = {"x": box["x"] + float(x) * box["width"], "y": box["y"] + float(y) * box["height"]}
        self.call("Input.dispatchMouseEvent", type=f"mouse{kind}", **place, **more)

    def drag(self, x: str, y: str, to_x: str, to_y: str, selector: str) -> None:
        self.mouse("Pressed", x, y, selector, button="left", buttons=1, clickCount=1)
        self.mouse("Moved", to_x, to_y, selector, button="left", buttons=1)
        self.mouse("Released", to_x, to_y, selector, button="left", clickCount=1)

    def check(self, url: str) -> None:
        for event in self.events:
            method, params = event["method"], event["params"]
            if (
                method == "Runtime.exceptionThrown"
                or (method == "Log.entryAdded" and params["entry"]["level"] == "error")
                or (method == "Network.requestWillBeSent" and params["request"]["url"] != url)
            ):
                sys.exit(f"{method}: {params}")

    def close(self) -> None:
        # Chromium ends when its pipe does.
        self.process.communicate()


def find(selector: str) -> str:
    return f"document.querySelector({json.dumps(selector)})"


def do_pointer_step(browser: Browser, verb: str, rest: str) -> None:
    x, y, selector = rest.split(" ", 2)
    if verb == "colour":
        code = f"c.getContext('2d').getImageData(c.width * {x}, c.height * {y}, 1, 1).data"
        print(browser.evaluate(f"(c => {code})({find(selector)}).slice(0, 3).join()"))
    elif verb == "click":
        browser.drag(x, y, x, y, selector)
    elif verb == "drag":
        browser.drag(x, y, *selector.split(" ", 2))
    elif verb == "wheel":
        browser.mouse("Wheel", x, y, selector, deltaX=0, deltaY=-240)
    else:
        browser.mouse({"hover": "Moved"}[verb], x, y, selector)


def do_step(browser: Browser, verb: str, rest: str) -> None:
    if verb == "text":
        matches = f"[...document.querySelectorAll({json.dumps(rest)})]"
        for text in browser.evaluate(f"{matches}.map(e => e.innerText)"):
            print(*text.split())
    elif verb == "key":
        browser.call("Input.dispatchKeyEvent", type="keyDown", key=rest, text=rest)
    elif verb == "eval":
        print(browser.evaluate(rest))
    elif verb == "shot":
        Path(rest).write_bytes(base64.b64decode(browser.call("Page.captureScreenshot")["data"]))
    else:
        do_pointer_step(browser, verb, rest)


def main() -> None:
    url = Path(sys.argv[1]).resolve().as_uri()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        browser = Browser(profile)
        try:
            browser.open(url)
            for line in sys.stdin.read().splitlines():
                browser.check(url)
                browser.evaluate(SETTLED)
                do_step(browser, *line.split(" ", 1))
            browser.check(url)
        finally:
            browser.close()


if __name__ == "__main__":
    main()
