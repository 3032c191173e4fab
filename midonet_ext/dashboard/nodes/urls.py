# SPDX-License-Identifier: Apache-2.0
"""The URLs of the panel Network Nodes."""

from django import urls

from midonet_ext.dashboard.nodes import drain
from midonet_ext.dashboard.nodes import views

urlpatterns = [
    urls.path(route, view.as_view(), name=name)
    for route, view, name in (
        ('', views.IndexView, 'index'),
        ('<uuid:agent_id>/', views.DetailView, 'detail'),
        ('<uuid:agent_id>/drain/', drain.ProgressView, 'drain'),
        ('<uuid:agent_id>/drain/start/', drain.StartView, 'start_drain'),
        ('<uuid:agent_id>/drain/end/', drain.EndView, 'end_drain'),
    )
]
