"""Learned models"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    clock, json = sa.text("clock_timestamp()"), postgresql.JSONB(none_as_null=True)
    op.create_table(
        "learned_models",
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("trees", sa.Text(), nullable=False),
        sa.Column("about", json, nullable=False),
        sa.Column("change_id", sa.BigInteger(), sa.ForeignKey("changes.id"), nullable=False, index=True),
    )
    op.create_table(
        "engagement",
        sa.Column("market_id", sa.BigInteger(), _market(), primary_key=True),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("home_ids", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("counts", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "learning_runs",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), primary_key=True),
        sa.Column("market_id", sa.BigInteger(), _market(), nullable=False),
        sa.Column("plan", json, nullable=False),
        sa.Column("asked_by", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), server_default="running", nullable=False),
        sa.Column("progress", sa.Double(), server_default="0", nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True), server_default=clock, nullable=False),
        sa.Column("heard_at", sa.DateTime(timezone=True), server_default=clock, nullable=False),
        sa.Column("result", json, nullable=True),
        sa.Column("failure", sa.Text(), nullable=True),
        sa.CheckConstraint("state IN ('running', 'finished', 'cancelled', 'failed')", name="state"),
    )


def _market() -> sa.ForeignKey:
    return sa.ForeignKey("markets.id", ondelete="CASCADE")
