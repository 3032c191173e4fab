# SPDX-License-Identifier: Apache-2.0
"""Announce a namespace's ports, in the states that a move leaves them in."""

import errno
import subprocess

import pytest

from midonet_ext.common import netns
from midonet_ext.privileged import links
from midonet_ext.tests import lab
from midonet_ext.tests import support


@pytest.fixture
def kernel(monkeypatch):
    monkeypatch.setattr(netns, 'is_port_device', lambda n: n.startswith('qr-'))
    with lab.running() as running:
        yield running


def test_a_deleted_device_does_not_hold_up_the_next(kernel, monkeypatch):
    list_devices = links._port_devices

    def list_and_delete():
        devices = list_devices()
        assert list(devices) == ['qr-client', 'qr-server']
        kernel.run('ip', 'link', 'delete', 'qr-client')
        return devices

    monkeypatch.setattr(links, '_port_devices', list_and_delete)
    links.announce(kernel.namespace)
    server = kernel.links['server']
    server.settimeout(30)
    # It times out unless an ARP packet comes.
    frames = iter(lambda: server.recv(2000), None)
    arp = next(frame for frame in frames if frame[12:14] == b'\x08\x06')
    assert arp[28:32] == arp[38:42] == bytes([172, 16, 2, 1])


@pytest.mark.parametrize('has_file', [False, True])
def test_a_deleted_namespace_is_skipped(
    kernel, monkeypatch, tmp_path, has_file
):
    if has_file:
        (tmp_path / 'gone').touch()
    monkeypatch.setattr(netns, 'path', lambda name: str(tmp_path / name))
    monkeypatch.setattr(links, '_port_devices', pytest.fail)
    assert links.announce('gone') is None


def test_a_namespaces_file_that_cannot_be_read_is_skipped(kernel, monkeypatch):
    """Once unmounted it has the mode 0, which stops the privsep daemon."""

    def refuse(descriptor):
        raise OSError(errno.EACCES, 'Permission denied')

    monkeypatch.setattr(netns, '_enter', refuse)
    assert links.announce(kernel.namespace) is None


def test_an_address_that_the_old_copy_defended_is_taken_back(kernel):
    old_copy = kernel.namespace.replace('router', 'server')
    addresses = 'fd09::2/64', 'fe80::a9fe:a9fe/64'
    for address in addresses:
        add = ['address', 'add', address, 'dev']
        subprocess.run(
            ['ip', '-n', old_copy, *add, 'eth0', 'nodad'], check=True
        )
        kernel.run('ip', *add, 'qr-server')

    def having(flag):
        shown = kernel.run('ip', 'address', 'show', 'qr-server', flag)
        return tuple(address for address in addresses if address in shown)

    support.eventually(lambda: having('dadfailed') == addresses)
    links.announce(kernel.namespace)
    assert having('-tentative') == addresses[:1]
    assert having('dadfailed') == addresses[1:]
