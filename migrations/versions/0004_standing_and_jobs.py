"""Jobs, rank snapshots, report links and requests"""

from importlib.resources import files

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "job_runs",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("job", sa.Text(), nullable=False),
        sa.Column("market_id", sa.BigInteger(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("asked_by", sa.Text(), nullable=True),
        sa.Column("state", sa.Text(), server_default="waiting", nullable=False),
        sa.Column("attempts", sa.Integer(), server_default="0", nullable=False),
        sa.Column(
            "queued_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("clock_timestamp()"),
            nullable=False,
        ),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("finished_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("outcome", sa.Text(), nullable=True),
        sa.CheckConstraint(
            "state IN ('waiting', 'running', 'succeeded', 'failed')", name=op.f("job_runs_state_check")
        ),
        sa.ForeignKeyConstraint(
            ["market_id"], ["markets.id"], name=op.f("job_runs_market_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("job_runs_pkey")),
    )
    op.create_index(
        op.f("job_runs_job_market_id_day_index"),
        "job_runs",
        ["job", "market_id", "day"],
        unique=True,
        postgresql_where=sa.text("asked_by IS NULL"),
    )
    op.create_table(
        "rank_snapshots",
        sa.Column("market_id", sa.BigInteger(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("taken_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("searches", sa.Integer(), nullable=False),
        sa.Column("figures", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["market_id"], ["markets.id"], name=op.f("rank_snapshots_market_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("market_id", "day", name=op.f("rank_snapshots_pkey")),
    )
    op.create_table(
        "look_requests",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("home_id", sa.Text(collation="C"), nullable=False),
        sa.Column("usual_rank", sa.Integer(), nullable=True),
        sa.Column("asked_in", sa.BigInteger(), nullable=False),
        sa.Column("closed_in", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(["asked_in"], ["changes.id"], name=op.f("look_requests_asked_in_fkey")),
        sa.ForeignKeyConstraint(["closed_in"], ["changes.id"], name=op.f("look_requests_closed_in_fkey")),
        sa.ForeignKeyConstraint(
            ["home_id"], ["homes.id"], name=op.f("look_requests_home_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("look_requests_pkey")),
    )
    op.create_index(op.f("look_requests_asked_in_index"), "look_requests", ["asked_in"], unique=False)
    op.create_index(op.f("look_requests_closed_in_index"), "look_requests", ["closed_in"], unique=False)
    op.create_index(op.f("look_requests_home_id_index"), "look_requests", ["home_id"], unique=False)
    op.create_table(
        "rank_slots",
        sa.Column("home_id", sa.Text(collation="C"), nullable=False),
        sa.Column("market_id", sa.BigInteger(), nullable=False),
        sa.Column("slot", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["home_id"], ["homes.id"], name=op.f("rank_slots_home_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["market_id"], ["markets.id"], name=op.f("rank_slots_market_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("home_id", "market_id", name=op.f("rank_slots_pkey")),
        sa.UniqueConstraint("market_id", "slot", name=op.f("rank_slots_market_id_slot_key")),
    )
    op.create_table(
        "report_links",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("home_id", sa.Text(collation="C"), nullable=False),
        sa.Column("owner_id", sa.Text(), nullable=True),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("search", postgresql.JSONB(none_as_null=True), nullable=True),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("made_in", sa.BigInteger(), nullable=False),
        sa.Column("revoked_in", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(
            ["home_id"], ["homes.id"], name=op.f("report_links_home_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["made_in"], ["changes.id"], name=op.f("report_links_made_in_fkey")),
        sa.ForeignKeyConstraint(["revoked_in"], ["changes.id"], name=op.f("report_links_revoked_in_fkey")),
        sa.PrimaryKeyConstraint("id", name=op.f("report_links_pkey")),
        sa.UniqueConstraint("digest", name=op.f("report_links_digest_key")),
    )
    op.create_index(op.f("report_links_home_id_index"), "report_links", ["home_id"], unique=False)
    op.create_index(op.f("report_links_made_in_index"), "report_links", ["made_in"], unique=False)
    op.create_index(op.f("report_links_revoked_in_index"), "report_links", ["revoked_in"], unique=False)
    op.execute("ALTER TABLE rank_snapshots ALTER figures SET STORAGE EXTERNAL")

    # The schema of procrastinate 3.10, which pyproject.toml holds us to. It is many statements with
    # percent signs in them, so it goes to the driver as it is.
    queue = (files("procrastinate.sql") / "schema.sql").read_text("utf-8")
    op.get_bind().exec_driver_sql(queue, execution_options={"no_parameters": True})
