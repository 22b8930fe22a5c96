"""Revenue per view"""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_table(
        "revenue_scores",
        sa.Column("market_id", sa.BigInteger(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("as_of", sa.Date(), nullable=False),
        sa.Column("refreshed_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("home_ids", sa.LargeBinary(), nullable=False),
        sa.Column("figures", sa.LargeBinary(), nullable=False),
        sa.CheckConstraint(
            "source IN ('events', 'traffic', 'clickhouse')", name=op.f("revenue_scores_source_check")
        ),
        sa.ForeignKeyConstraint(
            ["market_id"], ["markets.id"], name=op.f("revenue_scores_market_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("market_id", name=op.f("revenue_scores_pkey")),
    )
    # Compressing them would take longer than all the rest of the write.
    op.execute("ALTER TABLE revenue_scores ALTER home_ids SET STORAGE EXTERNAL")
    op.execute("ALTER TABLE revenue_scores ALTER figures SET STORAGE EXTERNAL")
