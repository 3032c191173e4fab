# SPDX-License-Identifier: Apache-2.0
"""Chromium, logged in to the sandbox's Horizon."""

import contextlib
import os

from selenium import webdriver
from selenium.common import exceptions
from selenium.webdriver.common.by import By
from selenium.webdriver.support import select

from midonet_ext.tests import support

_CELLS = """
const texts = (row) => [...row.cells].map((cell) => cell.innerText.trim());
const table = document.getElementById(arguments[0]);
if (!table || !table.checkVisibility()) return null;
const heads = texts(table.querySelector('thead tr.table_column_header'));
return {rows: [...table.querySelectorAll('tbody tr:not(.empty)')].map(
    (row) => Object.fromEntries(texts(row).map((t, n) => [heads[n], t])))};
"""
_TEXTS = """
return [...document.querySelectorAll(arguments[0])]
    .filter((each) => each.checkVisibility())
    .map((each) => each.innerText.trim());
"""
# A busy machine could miss a message that fades after three seconds.
_KEEP_MESSAGES = """
document.addEventListener('DOMContentLoaded', () => {
    if (!window.horizon) return;
    horizon.autoDismissAlert = () => {};
    $('.messages').css('pointer-events', 'none');
});
"""
_HAS_HEADER = 'return !!document.getElementById("primary-extensible-header")'
_SCROLL_TO = 'arguments[0].scrollIntoView({block: "center"})'
_IS_NEW = 'return !window.isOld && document.readyState == "complete"'
_IS_TOO_WIDE = """
return [...document.querySelectorAll('#content_body *, .modal.in *')].some(
    (each) => each.getBoundingClientRect().right > window.innerWidth);
"""


@contextlib.contextmanager
def logged_in(cloud, folder, user='admin'):
    """Every user has the sandbox's one password."""
    options = webdriver.ChromeOptions()
    options.binary_location = support.require_program('chromium')
    for flag in (
        '--headless',
        '--window-size=1400,860',
        f'--user-data-dir={folder}/profile',
        '--no-first-run',
        '--no-proxy-server',
        '--disable-background-networking',
        '--disable-component-update',
        '--disable-sync',
        '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
        *(['--no-sandbox'] if os.geteuid() == 0 else []),
    ):
        options.add_argument(flag)
    service = webdriver.ChromeService(support.require_program('chromedriver'))
    with webdriver.Chrome(options, service) as driver:
        driver.execute_cdp_cmd(
            'Page.addScriptToEvaluateOnNewDocument', {'source': _KEEP_MESSAGES}
        )
        browser = Browser(driver, cloud.layout.url('horizon'))
        driver.get(f'{browser.base}/auth/login/?next=/settings/')
        browser.fill('#id_username', user)
        browser.fill('#id_password', cloud.layout.password)
        browser.follow('#loginBtn')
        yield browser


class Browser:
    """Does what a user would. Each method waits for what it needs."""

    def __init__(self, driver, base):
        self.driver, self.base = driver, base

    @property
    def path(self):
        return self.driver.current_url.removeprefix(self.base)

    def open(self, path):
        self.driver.get(self.base + path)

    def script(self, source, *arguments):
        return self.driver.execute_script(source, *arguments)

    def rows(self, table_id):
        """Return a table's rows, with cells by their headings."""
        return support.eventually(lambda: self.script(_CELLS, table_id))[
            'rows'
        ]

    def texts(self, selector):
        return self.script(_TEXTS, selector)

    def text(self, selector):
        return '\n'.join(support.eventually(lambda: self.texts(selector)))

    def find(self, selector):
        def visible():
            found = self.driver.find_elements(By.CSS_SELECTOR, selector)
            return next((each for each in found if each.is_displayed()), None)

        return self._patiently(visible)

    def click(self, selector):
        def attempt():
            element = self.find(selector)
            # At the top of the window, the menu bar would cover it.
            self.script(_SCROLL_TO, element)
            element.click()
            return True

        self._patiently(attempt)

    def fill(self, selector, text):
        field = self.find(selector)
        field.clear()
        field.send_keys(text)

    def choose(self, selector, label):
        select.Select(self.find(selector)).select_by_visible_text(label)

    def follow(self, selector):
        """Click, and wait for the page that this leads to."""
        self.script('window.isOld = true')
        self.click(selector)
        self._patiently(lambda: self.script(_IS_NEW))

    def row_action(self, row_id, name):
        """Return the selector of an action, after opening its menu."""
        row = f'tr[data-object-id="{row_id}"]'
        self.find(row)
        action = f'{row} [id$=action_{name}]'
        if not self.texts(action):
            self.click(f'{row} .dropdown-toggle')
        return action

    def wait_for_header(self):
        """Each page fetches a part of its top bar last."""
        support.eventually(lambda: self.script(_HAS_HEADER))

    def is_too_wide(self):
        return self.script(_IS_TOO_WIDE)

    @staticmethod
    def _patiently(attempt):
        """Rows are replaced, and a spinner may cover the page for a while."""

        def probe():
            try:
                return attempt()
            except exceptions.WebDriverException as error:
                raise AssertionError(error.msg) from None

        return support.eventually(probe, 120)
