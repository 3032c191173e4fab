# SPDX-License-Identifier: Apache-2.0
from unittest import mock

import pytest

from midonet_ext.privileged import conntrack
from midonet_ext.privileged import nftables
from midonet_ext.services.firewall.node import compiler
from midonet_ext.tests.unit.firewall import fake_node


@pytest.fixture
def nft(monkeypatch):
    fake = fake_node.Nftables()
    for name in 'load', 'generations', 'list_names', 'read_sets':
        monkeypatch.setattr(nftables, name, getattr(fake, name))
    monkeypatch.setattr(compiler, 'compile_router', fake.compile_router)
    return fake


@pytest.fixture
def router():
    return fake_node.Router()


@pytest.fixture
def clear_marks(monkeypatch):
    monkeypatch.setattr(conntrack, 'clear_firewall_marks', fake := mock.Mock())
    return fake
