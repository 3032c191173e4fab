# SPDX-License-Identifier: Apache-2.0
"""Chromium, logged in to the sandbox's Horizon."""

import contextlib
import os

from selenium import webdriver
from selenium.webdriver.common.by import By

from midonet_ext.tests import support

_CELLS = """
const texts = (row) => [...row.cells].map((cell) => cell.innerText.trim());
const table = document.getElementById(arguments[0]);
const heads = texts(table.querySelector('thead tr.table_column_header'));
return [...table.querySelectorAll('tbody tr[id]')].map(
    (row) => Object.fromEntries(texts(row).map((t, n) => [heads[n], t])));
"""
_HAS_HEADER = """
return performance.getEntriesByType('resource').some(
    (entry) => entry.name.includes('/header/'));
"""


@contextlib.contextmanager
def logged_in(cloud, folder, page):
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
        driver.implicitly_wait(90)
        driver.get(cloud.layout.url('horizon') + page)
        driver.find_element(By.ID, 'id_username').send_keys('admin')
        driver.find_element(By.ID, 'id_password').send_keys(
            cloud.layout.password
        )
        driver.find_element(By.ID, 'loginBtn').click()
        yield driver


def rows(driver, table_id):
    """Return a table's rows, with cells by their headings."""
    support.eventually(driver.find_element(By.ID, table_id).is_displayed)
    return driver.execute_script(_CELLS, table_id)


def visible(driver, selector):
    def find():
        found = driver.find_elements(By.CSS_SELECTOR, selector)
        return next((each for each in found if each.is_displayed()), None)

    return support.eventually(find)


@contextlib.contextmanager
def loading(driver):
    """Wait for the page that an action within leads to."""
    # Each page fetches its header last. That request saves the session as it
    # found it, and so would undo a filter that the action sets meanwhile.
    support.eventually(lambda: driver.execute_script(_HAS_HEADER))
    driver.execute_script('window.isOld = true')
    yield
    is_new = 'return !window.isOld && document.readyState == "complete"'
    support.eventually(lambda: driver.execute_script(is_new))
