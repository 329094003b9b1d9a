"""Of allauth's pages, only the two ends of each provider's exchange are served."""

from allauth.socialaccount.providers.github import views as github
from allauth.socialaccount.providers.openid_connect import views as oidc
from django.contrib.auth.views import LogoutView
from django.urls import path
from django.views.decorators.http import require_POST

from sheriff.accounts import entering, profile
from sheriff.accounts.providers import provider_view

OIDC = {"provider_id": "oidc"}

urlpatterns = [
    path("", profile.account, name="account"),
    path("disconnect/", profile.disconnect, name="disconnect"),
    path("login/", entering.SignIn.as_view(), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("setup/<key>/", entering.set_up, name="setup"),
    path("demo/<key>/", entering.enter_demo, name="enter-demo"),
    path("join/<key>/", entering.join, name="join"),
    path("recover/<uidb64>/<token>/", entering.Recover.as_view(), name="recover"),
    path("github/login/", require_POST(provider_view(github.oauth2_login)), name="github_login"),
    path("github/login/callback/", provider_view(github.oauth2_callback), name="github_callback"),
    path("oidc/login/", require_POST(provider_view(oidc.login)), OIDC, name="openid_connect_login"),
    path("oidc/login/callback/", provider_view(oidc.callback), OIDC, name="openid_connect_callback"),
]
