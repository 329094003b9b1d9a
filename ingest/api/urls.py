from django.urls import path

from ingest.api import branches, members, projects, results, revisions

urlpatterns = [
    path("", projects.ProjectDetail.as_view()),
    path("results/", results.Results.as_view(), name="api-results"),
    path("revisions/", revisions.Revisions.as_view()),
    path("branches/", branches.Branches.as_view()),
    path("members/", members.Members.as_view()),
    path("members/<id:id>/", members.MemberDetail.as_view()),
    path("invitations/", members.Invitations.as_view()),
    path("invitations/<id:id>/", members.InvitationDetail.as_view()),
    path("tokens/", projects.Tokens.as_view()),
    path("tokens/<id:id>/", projects.TokenDetail.as_view()),
]
