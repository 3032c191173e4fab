# SPDX-License-Identifier: Apache-2.0
"""The API extensions: their definitions, and their routes.

Neutron loads each module here whose name has no leading underscore, and looks
in it for a class that is named after the file. A route reaches its feature
only through a plugin, which it finds in Neutron's directory of plugins.
"""
