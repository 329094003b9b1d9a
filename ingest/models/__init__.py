from ingest.models.commits import Branch, BranchPattern, Position, Revision
from ingest.models.projects import Invitation, Membership, Project, Role, Token
from ingest.models.results import Exclusion, PendingAnalysis, Point, Rename, Run, Series, Upload

__all__ = [
    "Branch",
    "BranchPattern",
    "Exclusion",
    "Invitation",
    "Membership",
    "PendingAnalysis",
    "Point",
    "Position",
    "Project",
    "Rename",
    "Revision",
    "Role",
    "Run",
    "Series",
    "Token",
    "Upload",
]
