# SPDX-License-Identifier: Apache-2.0
"""The file that enables our panel in Horizon."""
