# SPDX-License-Identifier: Apache-2.0
"""The agent that runs a service's resources, such as load balancers."""
