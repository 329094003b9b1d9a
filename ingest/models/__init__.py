from ingest.models.commits import Branch, BranchPattern, Position, Revision
from ingest.models.projects import Membership, Project, Role, Token
from ingest.models.results import Exclusion, PendingAnalysis, Point, Rename, Run, Series, Upload

__all__ = [
    "Branch",
    "BranchPattern",
    "Exclusion",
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
