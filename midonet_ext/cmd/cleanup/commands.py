# SPDX-License-Identifier: Apache-2.0
"""The commands ``cleanup-node`` and ``cleanup-database``.

Each imports its own half only when it runs, so that the other commands do not
wait for the agents' and the API client's libraries.
"""

from collections.abc import Callable
import functools
import warnings

from oslo_config import cfg
import sqlalchemy as sa

from midonet_ext.cmd.cleanup import plan as plans

_Arguments = cfg.ConfigOpts.SubCommandAttr


def clean_node(args: _Arguments) -> bool:
    """List, or remove, what our agents have left on this node."""
    with warnings.catch_warnings(action='ignore'):
        from midonet_ext.cmd.cleanup import node

        node.set_up(cfg.CONF)
        _run(functools.partial(node.find, cfg.CONF, args.open_routers), args)
    return False


def clean_database(engine: sa.Engine, args: _Arguments) -> bool:
    """List, or remove, our tables and our rows in Neutron's database."""
    with warnings.catch_warnings(action='ignore'):
        from midonet_ext.cmd.cleanup import database
        from midonet_ext.cmd.cleanup import neutron_api

        api = neutron_api.NeutronApi()
        _run(functools.partial(database.find, engine, cfg.CONF, api), args)
    return False


def _run(find: Callable[[], plans.Plan], args: _Arguments) -> None:
    if args.remove:
        plans.carry_out(find, args.format)
    else:
        plans.show(find(), args.format)
