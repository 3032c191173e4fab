# SPDX-License-Identifier: Apache-2.0
"""Our part of ``neutron-status upgrade check``."""

from collections.abc import Callable
import dataclasses
import functools

from neutron_lib.utils import upgrade_checks
from oslo_config import cfg
from oslo_upgradecheck import upgradecheck
import sqlalchemy as sa

from midonet_ext import constants
from midonet_ext._i18n import _
from midonet_ext.cmd import enabled
from midonet_ext.cmd import takeover_checks
from midonet_ext.conf import sections
from midonet_ext.conf import settings
from midonet_ext.db import engine as db_engine
from midonet_ext.db import head
from midonet_ext.db.models import loadbalancer as lbaas_models
from midonet_ext.db.models import membership as membership_models
from midonet_ext.membership import journal
from midonet_ext.services.firewall.server import store as firewall_store
from midonet_ext.services.firewall.server import upgrade as firewall
from midonet_ext.services.loadbalancer.server import disallowed

Code = upgradecheck.Code
Result = upgradecheck.Result

_MISSING_TABLES = _(
    'Tables are missing: run "neutron-db-manage upgrade heads".'
)


def check_options() -> Result:
    try:
        settings.load(cfg.CONF)
    except sections.InvalidOption as error:
        return Result(Code.FAILURE, str(error))
    return Result(Code.SUCCESS, _('The [midonet] options are valid.'))


def check_delivery() -> Result:
    try:
        with db_engine.create().connect() as connection:
            return _check_delivery(connection)
    except db_engine.ERRORS as error:
        return Result(Code.FAILURE, db_engine.explain(error))


def _check_delivery(connection: sa.Connection) -> Result:
    if not sa.inspect(connection).has_table(
        membership_models.Task.__tablename__
    ):
        return Result(Code.WARNING, _MISSING_TABLES)
    tasks = journal.backlog(connection, journal.position(connection).cursor)
    inactive = connection.scalar(
        sa.select(sa.func.count()).where(
            membership_models.Membership.status != constants.ACTIVE
        )
    )
    if tasks or inactive:
        return Result(
            Code.WARNING,
            _(
                'Undelivered tasks: %(tasks)d. Memberships not ACTIVE: '
                '%(inactive)d. See "midonet-ext-manage status".'
            )
            % {'tasks': len(tasks), 'inactive': inactive},
        )
    return Result(Code.SUCCESS, _('Every membership is delivered.'))


def check_tables(checker: object) -> Result:
    """Warn of missing tables, which every plugin of ours needs."""
    if not enabled.plugins(cfg.CONF):
        return Result(Code.SUCCESS, _('No plugin of midonet-ext is on.'))
    try:
        is_migrated = head.is_migrated(db_engine.create())
    except db_engine.ERRORS as error:
        return Result(Code.FAILURE, db_engine.explain(error))
    if not is_migrated:
        return Result(Code.WARNING, _MISSING_TABLES)
    return Result(Code.SUCCESS, _('All tables exist.'))


def check_takeover(checker: object) -> Result:
    """Name the steps that remain of a move from networking-midonet."""
    steps = list(takeover_checks.old_names(cfg.CONF))
    advice: list[str] = []
    try:
        with db_engine.create().connect() as connection:
            if takeover_checks.is_inherited(connection):
                steps += takeover_checks.remaining(cfg.CONF, connection)
                advice += takeover_checks.advice(connection)
    except db_engine.ERRORS as error:
        steps.append(db_engine.explain(error))
    if steps or advice:
        code = Code.FAILURE if steps else Code.WARNING
        return Result(code, ' '.join(steps + advice))
    return Result(Code.SUCCESS, _('No step remains.'))


@dataclasses.dataclass(frozen=True)
class RowCheck:
    """Warns of stored rows that an operator should review, by their ids."""

    # Without this table, the service has never run.
    table: str
    find: Callable[[sa.Connection], list[str]]
    warning: str

    def __call__(self, checker: object) -> Result:
        try:
            with db_engine.create().connect() as connection:
                exists = sa.inspect(connection).has_table(self.table)
                ids = self.find(connection) if exists else []
        except db_engine.ERRORS as error:
            return Result(Code.FAILURE, db_engine.explain(error))
        if ids:
            return Result(Code.WARNING, f'{self.warning} {", ".join(ids)}')
        return Result(Code.SUCCESS, _('Nothing needs a review.'))


_ROW_CHECKS = {
    _('Firewall port ranges'): RowCheck(
        firewall_store.Rule.__tablename__,
        firewall.rules_with_range_from_zero,
        _(
            'These rules have a port range that starts at 0. neutron-fwaas '
            'takes it for any port, but midonet_firewall enforces the range:'
        ),
    ),
    _('Firewall group ports'): RowCheck(
        firewall_store.Group.__tablename__,
        firewall.groups_on_other_projects_routers,
        _(
            "These groups guard another project's router, which only an "
            'admin may ask for:'
        ),
    ),
    _('Load balancer pools'): RowCheck(
        lbaas_models.Pool.__tablename__,
        disallowed.pool_ids,
        _('These pools are on a network that their project may not use:'),
    ),
    _('Load balancer members'): RowCheck(
        lbaas_models.PoolMember.__tablename__,
        disallowed.member_ids,
        _('These members have an address that their project may not use:'),
    ),
    _('Load balancer VIPs'): RowCheck(
        lbaas_models.Vip.__tablename__,
        disallowed.vip_ids,
        _("These VIPs have an address of another project's network:"),
    ),
}


def _run(check: Callable[[], Result], checker: object) -> Result:
    if not enabled.uses_midonet(cfg.CONF):
        return Result(Code.SUCCESS, _('MidoNet is not configured.'))
    return check()


class Checks(upgrade_checks.BaseChecks):
    """The checks that ``neutron-status`` loads through its entry point."""

    def get_checks(self) -> list[tuple[str, Callable[[object], Result]]]:
        return [
            (_('MidoNet options'), functools.partial(_run, check_options)),
            (
                _('MidoNet memberships'),
                functools.partial(_run, check_delivery),
            ),
            (_('Tables of midonet-ext'), check_tables),
            (_('Move from networking-midonet'), check_takeover),
            *_ROW_CHECKS.items(),
        ]
