# SPDX-License-Identifier: Apache-2.0
import pytest

from midonet_ext.privileged import nftables
from midonet_ext.tests.unit.firewall import fake_node


@pytest.fixture
def nft(monkeypatch):
    fake = fake_node.Nftables()
    monkeypatch.setattr(nftables, 'load', fake.load)
    monkeypatch.setattr(nftables, 'generations', fake.generations)
    return fake


@pytest.fixture
def router():
    return fake_node.Router()
