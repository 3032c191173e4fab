# SPDX-License-Identifier: Apache-2.0
import pytest

from midonet_ext.db.models import membership as membership_models
from midonet_ext.membership import auditor

ADDRESS = '192.0.2.101'


@pytest.fixture
def audit(rig):
    """Return a function that takes a step, and lists the findings."""
    job = auditor.Auditor(rig.lease, rig.settings)

    def step(after=60):
        rig.skip_time(after)
        job.step()
        return rig.rows(
            membership_models.FindingRecord.kind,
            membership_models.FindingRecord.agent_id,
        )

    return step


def admit_unmirrored_host(rig):
    host = rig.midonet.add_host(addresses=[ADDRESS])['id']
    rig.admit(host, ADDRESS)
    rig.settle()
    return host


def test_the_first_audit_waits_for_the_mirror(rig, audit):
    admit_unmirrored_host(rig)
    outsider = rig.midonet.add_host()['id']
    assert audit() == []
    rig.poll()
    assert audit(after=3) == [('not_admitted', outsider)]


def test_a_member_is_gone_only_if_the_cluster_says_so(rig, audit):
    rig.poll()
    host = admit_unmirrored_host(rig)
    assert audit() == []
    rig.midonet.set_faults({'action': 'rubbish', 'match': 'GET /hosts/'})
    assert audit() == [('unreadable_host', host)]
    rig.midonet.set_faults()
    rig.midonet.delete_host(host)
    assert audit() == [('member_gone', host)]
