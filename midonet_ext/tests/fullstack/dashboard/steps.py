# SPDX-License-Identifier: Apache-2.0
"""What the tests of both panels do."""

from midonet_ext.tests import support

HOSTS = '/admin/midonet_hosts/'
NODES = '/admin/network_nodes/'
AGENTS = '/admin/info/?tab=system_info__network_agents'

# It would show as an image, or be computed by AngularJS or by Django.
MARKUP = '<img src=x>"\'&amp;{$ 6*7 $}{{ 6|add:36 }}'
# Horizon's own escaping changes AngularJS's brackets.
MARKUP_SHOWN = MARKUP.replace('{$', '{%').replace('$}', '%}')
SUBMIT = '.modal.in [type=submit]'
MESSAGES = '.messages .alert'


def stop_cluster(cloud):
    cloud.sandbox.stop('midonet')
    support.eventually(
        lambda: cloud.call('GET', '/midonet_cluster')['midonet_cluster'][
            'error'
        ]
    )


def check_text_stays_text(browser, selector='#content_body'):
    # A spinner is a dialog too, and may come first.
    support.eventually(lambda: MARKUP_SHOWN[:25] in browser.text(selector))
    assert browser.script('return $("img[src=x]").length') == 0
    assert '&amp;42' not in browser.text('body')
    assert not browser.is_too_wide()
