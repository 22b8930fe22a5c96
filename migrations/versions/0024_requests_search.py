"""The search that a request from support is about"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0024"
down_revision = "0023"


def upgrade() -> None:
    op.add_column("look_requests", sa.Column("search", postgresql.JSONB(none_as_null=True), nullable=True))
    op.add_column("look_requests", sa.Column("search_rank", sa.Integer, nullable=True))
