# SPDX-License-Identifier: Apache-2.0
"""Small helpers, and the HTTP client."""
