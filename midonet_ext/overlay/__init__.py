# SPDX-License-Identifier: Apache-2.0
"""Carry Neutron's networks, ports, security groups and routers on MidoNet.

A change passes through these modules, in this order:

``mechanism``, ``security_groups``, ``router_provider``, ``router_marks``
    In the API's transaction, refuse what ``limits`` rules out, and leave one
    of the ``marks``.
``intake``
    In the worker, turn the marks into the documents that ``rendering`` says
    are wanted, and store them in the ``ledger``.
``plan``
    Work out the steps that lead there, in a safe order. It does no I/O.
``converger``, ``delivery``
    Send the steps to the cluster, and record the results in the ledger.
``port_status``, ``router_status``
    Make an object active once the cluster says that it is.

``audit`` finds what others have changed in the cluster. ``view`` and
``backlog`` tell operators what is in force. ``survey`` compares Neutron itself
with the cluster, for a takeover or a rebuild.
"""
