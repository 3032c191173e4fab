# SPDX-License-Identifier: Apache-2.0
"""Router scheduling that respects drains and agent extensions."""
