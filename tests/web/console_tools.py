"""Short ways to use the console."""

from urllib.parse import urlsplit

from playwright.sync_api import expect


def settle(page):
    expect(page.locator("main:not([aria-busy]) h1")).to_be_visible()


def visit(page, bus, address=""):
    """Opens an address such as `tasks/t1` afresh, signing in if need be."""
    if urlsplit(page.url).path != "/":
        page.goto(f"{bus.url}/#key={bus.key}")
        settle(page)
    # Without its heading, the page that is being left cannot be taken for the new one.
    page.evaluate("document.querySelector('h1').remove()")
    page.evaluate("to => import('./static/console/address.js').then(({go}) => go(to))", f"#/{address}")
    settle(page)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def follow(scope, name):
    scope.get_by_role("link", name=name, exact=True).click()


def field(scope, label):
    return scope.get_by_label(label, exact=True)


def row(page, text):
    return page.get_by_role("row").filter(has_text=text)


def dialog(page):
    return page.get_by_role("dialog").last


def confirm(page, name):
    """Presses a dialog's button, and waits until its request has succeeded."""
    title = dialog(page).get_by_role("heading", level=2).text_content()
    press(dialog(page), name)
    expect(page.get_by_role("dialog", name=title, exact=True)).to_have_count(0)


def upload(page, name, text, encoding="utf-8"):
    file = {"name": name, "mimeType": "text/csv", "buffer": text.encode(encoding)}
    field(page, "File to import").set_input_files(file)


def dispute(bus, task_id, *answers, **task):
    """Each answer is JSON text, so that its numbers arrive as written."""
    bus.task(task_id, clones={"count": len(answers) - 1}, **task)
    for worker_id, answer in zip(("ana", "bo", "cy"), answers, strict=False):
        bus.worker(worker_id, name=worker_id.title())
        held = bus.claim(worker_id, task_id)
        route = f"/assignments/{held['assignmentId']}/complete"
        bus.http.post(route, content=f'{{"result":{answer}}}').raise_for_status()


def fail(bus, task_id, reason="Unreadable", **task):
    bus.task(task_id, **task)
    bus.worker("fay")
    bus.act(bus.claim("fay", task_id), "fail", {"reason": reason})
