# SPDX-License-Identifier: Apache-2.0
import hypothesis

hypothesis.settings.register_profile(
    'seeded',
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile('seeded')
