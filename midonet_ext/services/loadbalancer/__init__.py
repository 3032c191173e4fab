# SPDX-License-Identifier: Apache-2.0
"""Load balancing as a service (LBaaS), API version 1."""
