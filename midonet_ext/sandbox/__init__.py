# SPDX-License-Identifier: Apache-2.0
"""A local Neutron deployment for the demo, the tests and the benchmarks."""
