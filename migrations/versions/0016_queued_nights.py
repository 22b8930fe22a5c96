"""The API's recent changes to nights, which outrank an import that was under way"""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.create_table(
        "queued_nights",
        sa.Column("id", sa.BigInteger, sa.Identity(), primary_key=True),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("home_id", sa.Text(collation="C"), nullable=False),
        sa.Column("check_in", sa.Date, nullable=False),
        sa.Column("check_out", sa.Date, nullable=False),
        sa.Column("available", sa.Boolean),
        sa.Column("min_nights", sa.Integer),
        sa.Column("needs_calendar", sa.Boolean, nullable=False),
        sa.Column("is_pending", sa.Boolean, nullable=False),
    )
    op.create_index("queued_nights_revision_index", "queued_nights", ["revision"])
    op.create_index(
        "queued_nights_home_id_index", "queued_nights", ["home_id"], postgresql_where=sa.text("is_pending")
    )
