# SPDX-License-Identifier: Apache-2.0
"""Configuration options, and the checks of them at start-up."""
