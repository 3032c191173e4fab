# SPDX-License-Identifier: Apache-2.0
"""What runs on a node: the extension manager, and the agents that use it."""
