# SPDX-License-Identifier: Apache-2.0
"""The function that marks a message for translation."""

import oslo_i18n

_ = oslo_i18n.TranslatorFactory(domain='midonet_ext').primary
