# SPDX-License-Identifier: Apache-2.0
"""The simulator's Neutron API.

As in MidoNet, a translator turns each write of a Neutron document into
changes to bridges, routers, their ports and their tables. The document is
stored apart from this effect, and some writes leave the two out of step.
"""
