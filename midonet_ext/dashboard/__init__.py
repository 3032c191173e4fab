# SPDX-License-Identifier: Apache-2.0
"""The MidoNet Hosts panel for Horizon. It does not import Neutron."""
