# SPDX-License-Identifier: Apache-2.0
"""The HTTP server and the fault injection that both simulators use."""
