# SPDX-License-Identifier: Apache-2.0
"""Drain: move everything off an agent before its maintenance."""
