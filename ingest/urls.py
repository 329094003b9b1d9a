from django.urls import path

from ingest.views import branches, general, members, tokens

urlpatterns = [
    path("settings/", general.settings, name="settings"),
    path("settings/general/", general.general, name="settings-general"),
    path("settings/general/save/", general.save, name="save-project"),
    path("settings/general/publish/", general.publish, name="publish-project"),
    path("settings/branches/", branches.branches, name="settings-branches"),
    path("settings/branches/save/", branches.save, name="save-branch"),
    path("settings/branches/delete/", branches.remove, name="delete-branch"),
    path("settings/members/", members.members, name="settings-members"),
    path("settings/members/<id:id>/role/", members.set_role, name="set-role"),
    path("settings/members/<id:id>/remove/", members.remove, name="remove-member"),
    path("settings/members/invitations/<id:id>/withdraw/", members.withdraw, name="withdraw-invitation"),
    path("settings/tokens/", tokens.tokens, name="settings-tokens"),
    path("settings/tokens/<id:id>/revoke/", tokens.revoke, name="revoke-token"),
]
