# SPDX-License-Identifier: Apache-2.0
"""Services, each with its server half and its node half."""
