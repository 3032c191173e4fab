# SPDX-License-Identifier: Apache-2.0
"""The parts of a sandbox. Each writes its files and names its services."""
