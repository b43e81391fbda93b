from playwright.sync_api import expect

from tests.support import browser as fixtures

browser, page = fixtures.browser, fixtures.page


def test_swagger_ui_creates_a_task_with_no_internet(bus, page):
    page.goto(f"{bus.url}/docs")
    page.get_by_role("button", name="Authorize", exact=True).click()
    dialog = page.locator(".modal-ux")
    dialog.get_by_role("textbox").fill(bus.key)
    dialog.locator("button.authorize").click()
    dialog.locator("button.btn-done").click()

    operation = page.locator("#operations-Tasks-create_task")
    operation.get_by_text("Create a task", exact=True).click()
    operation.get_by_role("button", name="Try it out").click()
    operation.get_by_role("button", name="Execute").click()
    expect(operation.locator(".live-responses-table tbody .response-col_status")).to_have_text(
        "201", timeout=20_000
    )
    assert bus.get("/queues/default")["counts"]["queued"] == 1
