# SPDX-License-Identifier: Apache-2.0
project = 'midonet-ext'
copyright = 'The midonet-ext authors'
extensions = [
    'oslo_config.sphinxext',
    'oslo_policy.sphinxext',
    'reno.sphinxext',
]
