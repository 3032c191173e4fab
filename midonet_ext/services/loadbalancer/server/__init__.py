# SPDX-License-Identifier: Apache-2.0
"""The load balancers' server half: the ``lbaas`` service plugin."""
