# SPDX-License-Identifier: Apache-2.0
"""The URLs of the panel MidoNet Hosts."""

from django import urls

from midonet_ext.dashboard import onboard
from midonet_ext.dashboard import views

urlpatterns = [
    urls.path(route, view.as_view(), name=name)
    for route, view, name in (
        ('', views.IndexView, 'index'),
        ('onboard/', onboard.OnboardView, 'onboard'),
        ('<uuid:host_id>/', views.DetailView, 'detail'),
        ('<uuid:host_id>/admit/', views.AdmitView, 'admit'),
        ('<uuid:host_id>/remove/', views.RemoveView, 'remove'),
        ('<uuid:host_id>/describe/', views.DescribeView, 'describe'),
        ('<uuid:host_id>/hand_over/', views.HandOverView, 'hand_over'),
    )
]
