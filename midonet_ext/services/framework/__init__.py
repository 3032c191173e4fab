# SPDX-License-Identifier: Apache-2.0
"""The server side that all services on service agents have in common."""
