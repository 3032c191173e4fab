# SPDX-License-Identifier: Apache-2.0
"""The panel Network Nodes. It works with any core plugin."""
