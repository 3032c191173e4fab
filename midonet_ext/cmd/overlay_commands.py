# SPDX-License-Identifier: Apache-2.0
"""``midonet-ext-manage overlay adopt`` and ``overlay rebuild``."""

import collections
from collections.abc import Collection
import sys

from neutron.conf.agent import securitygroups_rpc as group_conf
from oslo_config import cfg
import sqlalchemy as sa

from midonet_ext import constants
from midonet_ext.cluster import neutron_api
from midonet_ext.cmd import enabled
from midonet_ext.cmd import manage_commands as commands
from midonet_ext.cmd import overlay_progress
from midonet_ext.cmd import takeover_checks
from midonet_ext.common import output
from midonet_ext.overlay import ledger
from midonet_ext.overlay import marks
from midonet_ext.overlay import rendering
from midonet_ext.overlay import survey

Action = survey.Action
_Arguments = cfg.ConfigOpts.SubCommandAttr

# A table only counts the objects of an action if there are more than this.
_MOST_LISTED = {Action.ADOPT: 0, Action.CREATE: 100}


def adopt(context: commands.CommandContext, args: _Arguments) -> bool:
    """Take over what networking-midonet has built in the cluster."""
    options = _options()
    with neutron_api.NeutronClient(context.settings.endpoint) as cluster:
        found = _survey(context, cluster, options, args, is_takeover=True)
        if found.takes_routers:
            for step in takeover_checks.router_options(cfg.CONF):
                raise commands.UsageError(f'the routers need options. {step}')
        items = _show(found, args)
        if args.dry_run:
            return False
        has_replacements = any(item.action is Action.REPLACE for item in items)
        needed = {
            '--remove': found.has_revoked_rules and not args.remove,
            '--replace': has_replacements and not args.replace,
        }
        if flags := ' and '.join(flag for flag in needed if needed[flag]):
            raise commands.UsageError(
                f'nothing was changed; to make these changes, add {flags}'
            )
        found.submit(args.remove)
        return _finish(
            overlay_progress.Delivery(context.engine, cluster, options),
            items,
            args,
        )


def rebuild(context: commands.CommandContext, args: _Arguments) -> bool:
    """Bring a cluster that has lost data back to what Neutron has."""
    options = _options()
    with neutron_api.NeutronClient(context.settings.endpoint) as cluster:
        if args.recreate:
            _recreate(context.engine, args)
            return (
                not args.dry_run
                and not overlay_progress.Delivery(
                    context.engine, cluster, options
                ).run()
            )
        found = _survey(context, cluster, options, args, is_takeover=False)
        if found.is_unadopted:
            raise commands.UsageError(
                'another driver has built this cloud; run "overlay adopt"'
            )
        items = _show(found, args)
        if args.dry_run:
            return False
        found.submit(args.remove)
        return _finish(
            overlay_progress.Delivery(context.engine, cluster, options),
            items,
            args,
        )


def _options() -> rendering.Options:
    if not enabled.uses_overlay(cfg.CONF):
        raise commands.UsageError(
            '[ml2] mechanism_drivers does not list midonet; give every config '
            'file that the servers read'
        )
    group_conf.register_securitygroups_opts()
    return rendering.Options.from_config()


def _survey(
    context: commands.CommandContext,
    cluster: neutron_api.NeutronClient,
    options: rendering.Options,
    args: _Arguments,
    is_takeover: bool,
) -> survey.Survey:
    try:
        return survey.Survey(
            context.engine, cluster, options, is_takeover, args.keep
        )
    except survey.CannotKeep as error:
        raise commands.UsageError(
            f'cannot keep {error}: the cluster lacks it, or it is or was part '
            "of an object of Neutron's"
        ) from None


def _show(found: survey.Survey, args: _Arguments) -> list[survey.Item]:
    items = listed = found.items
    if args.format != 'json':
        totals = collections.Counter(item.action for item in items)
        counted = {a for a, most in _MOST_LISTED.items() if totals[a] > most}
        counts = collections.Counter(
            i[:2] for i in items if i.action in counted
        )
        listed = [item for item in items if item.action not in counted]
        listed += (
            survey.Item(*k, f'({n} of them)') for k, n in counts.items()
        )
    rows = [item._asdict() for item in listed]
    output.print_rows(
        rows, args.format, 'The cluster holds what Neutron does.'
    )
    sys.stdout.flush()
    return items


def _recreate(engine: sa.Engine, args: _Arguments) -> None:
    """Mark an object as damaged, with all that depends on it."""
    row = ledger.Row
    with engine.begin() as connection:
        named = list(
            ledger.select(
                connection,
                row.id == args.recreate,
                row.kind.in_(constants.SHOWN_KINDS),
            )
        )
        if not (parents := [each.applied for each in named if each.applied]):
            raise commands.UsageError(
                f'the worker has put no {args.recreate} into the cluster'
            )
        keys = [named[0].key, *ledger.dependants(connection, parents)]
        if not args.dry_run:
            marks.add(connection, keys, marks.Reason.DAMAGED)
    items = (
        survey.Item(Action.REPLACE, key.kind.value, key.id) for key in keys
    )
    output.print_rows([item._asdict() for item in items], args.format, '')


def _finish(
    delivery: overlay_progress.Delivery,
    items: Collection[survey.Item],
    args: _Arguments,
) -> bool:
    is_done = delivery.run()
    unwanted = sum(item.action is Action.REMOVE for item in items)
    if unwanted and not args.remove:
        overlay_progress.say(f'Not removed without --remove: {unwanted}.')
        return True
    return not is_done
