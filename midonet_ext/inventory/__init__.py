# SPDX-License-Identifier: Apache-2.0
"""MidoNet's hosts, shown as Neutron agents.

The sync worker (``poller``, ``watcher``) copies the hosts into a table
(``mirror``). The API (``mixin``) lists that table together with Neutron's own
agents (``view``), and never waits for the cluster.
"""
