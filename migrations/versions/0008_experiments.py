"""Experiments, their arms, and owners' complaints"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0008"
down_revision = "0007"


def _refers(table: str, column: str, target: str, on_delete: str | None = None) -> sa.ForeignKeyConstraint:
    name = op.f(f"{table}_{column}_fkey")
    return sa.ForeignKeyConstraint([column], [f"{target}.id"], name=name, ondelete=on_delete)


def upgrade() -> None:
    op.create_table(
        "experiments",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("market_id", sa.BigInteger(), nullable=False),
        sa.Column("is_imported", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("salt", sa.Text(), nullable=False),
        sa.Column("measure", sa.Text(), nullable=False),
        sa.Column("change", sa.Double(), nullable=False),
        sa.Column("enrolment", sa.Double(), nullable=False),
        sa.Column("ramps", postgresql.JSONB(none_as_null=True), nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("stopped_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("published_arm", sa.Text(), nullable=True),
        sa.Column("created_in", sa.BigInteger(), nullable=False),
        _refers("experiments", "market_id", "markets", "CASCADE"),
        _refers("experiments", "created_in", "changes"),
        sa.PrimaryKeyConstraint("id", name=op.f("experiments_pkey")),
        sa.UniqueConstraint("name", name=op.f("experiments_name_key")),
    )
    op.create_index(op.f("experiments_created_in_index"), "experiments", ["created_in"])
    op.create_index(
        op.f("experiments_market_id_index"),
        "experiments",
        ["market_id"],
        unique=True,
        postgresql_where=sa.text("started_at IS NOT NULL AND stopped_at IS NULL"),
    )
    op.create_table(
        "experiment_arms",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("experiment_id", sa.BigInteger(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("weight", sa.Integer(), nullable=False),
        sa.Column("version_id", sa.BigInteger(), nullable=True),
        sa.Column("strategy", sa.Text(), nullable=True),
        sa.Column("page_size", sa.Integer(), nullable=True),
        sa.CheckConstraint("weight > 0", name=op.f("experiment_arms_weight_check")),
        _refers("experiment_arms", "experiment_id", "experiments", "CASCADE"),
        _refers("experiment_arms", "version_id", "strategy_versions", "SET NULL"),
        sa.PrimaryKeyConstraint("id", name=op.f("experiment_arms_pkey")),
        sa.UniqueConstraint("experiment_id", "name", name=op.f("experiment_arms_experiment_id_name_key")),
    )
    op.create_table(
        "complaints",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("home_id", sa.Text(collation="C"), nullable=False),
        sa.Column("made_in", sa.BigInteger(), nullable=False),
        _refers("complaints", "home_id", "homes", "CASCADE"),
        _refers("complaints", "made_in", "changes"),
        sa.PrimaryKeyConstraint("id", name=op.f("complaints_pkey")),
    )
    op.create_index(op.f("complaints_home_id_index"), "complaints", ["home_id"])
    op.create_index(op.f("complaints_made_in_index"), "complaints", ["made_in"])
