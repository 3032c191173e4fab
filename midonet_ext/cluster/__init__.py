# SPDX-License-Identifier: Apache-2.0
"""MidoNet's wire protocols. Nothing here knows of Neutron."""
