# SPDX-License-Identifier: Apache-2.0
"""The panel's URLs."""

from django import urls

from midonet_ext.dashboard import views

urlpatterns = [
    urls.path('', views.IndexView.as_view(), name='index'),
    urls.path(
        '<uuid:host_id>/admit/', views.AdmitView.as_view(), name='admit'
    ),
]
