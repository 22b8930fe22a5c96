"""Markets, homes, calendars, priorities and strategies"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "changes",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column(
            "at", sa.DateTime(timezone=True), server_default=sa.text("clock_timestamp()"), nullable=False
        ),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("details", postgresql.JSONB(none_as_null=True, astext_type=sa.Text()), nullable=True),
        sa.Column("removes_homes", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("changes_pkey")),
    )
    op.create_index(op.f("changes_action_index"), "changes", ["action"], unique=False)
    op.create_table(
        "markets",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("latitude", sa.Double(), nullable=False),
        sa.Column("longitude", sa.Double(), nullable=False),
        sa.Column("time_zone", sa.Text(), nullable=False),
        sa.Column("currency", sa.Text(), nullable=False),
        sa.Column("distance_unit", sa.Text(), nullable=False),
        sa.Column("is_demo", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("cluster_radius", sa.Integer(), nullable=False),
        sa.Column("cluster_last_zoom", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("markets_pkey")),
        sa.UniqueConstraint("name", name=op.f("markets_name_key")),
    )
    op.create_table(
        "strategies",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("is_built_in", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("strategies_pkey")),
        sa.UniqueConstraint("name", name=op.f("strategies_name_key")),
    )
    op.create_table(
        "areas",
        sa.Column("market_id", sa.BigInteger(), nullable=False),
        sa.Column("code", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("outline", sa.LargeBinary(), nullable=True),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["market_id"], ["markets.id"], name=op.f("areas_market_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("market_id", "code", name=op.f("areas_pkey")),
    )
    op.create_index(op.f("areas_revision_index"), "areas", ["revision"], unique=False)
    op.create_table(
        "homes",
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("market_id", sa.BigInteger(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("area", sa.Text(), nullable=True),
        sa.Column("latitude", sa.Double(), nullable=False),
        sa.Column("longitude", sa.Double(), nullable=False),
        sa.Column("capacity", sa.Integer(), nullable=True),
        sa.Column("bedrooms", sa.Integer(), nullable=True),
        sa.Column("price", sa.Double(), nullable=True),
        sa.Column("rating", sa.Double(), nullable=True),
        sa.Column("reviews", sa.Integer(), nullable=True),
        sa.Column("five_star_reviews", sa.Integer(), nullable=True),
        sa.Column("home_type", sa.Text(), nullable=True),
        sa.Column("tags", postgresql.ARRAY(sa.Text()), nullable=True),
        sa.Column("owner_id", sa.Text(), nullable=True),
        sa.Column("building", sa.Text(), nullable=True),
        sa.Column("address", sa.Text(), nullable=True),
        sa.Column("min_nights", sa.Integer(), nullable=True),
        sa.Column("listed_on", sa.Date(), nullable=True),
        sa.Column("confirmed_on", sa.Date(), nullable=True),
        sa.Column("active", sa.Boolean(), server_default=sa.text("true"), nullable=False),
        sa.Column("gender", sa.Text(), nullable=True),
        sa.Column("photo_count", sa.Integer(), nullable=True),
        sa.Column("photo_url", sa.Text(), nullable=True),
        sa.Column("reply_hours", sa.Double(), nullable=True),
        sa.Column("revenue", sa.Double(), nullable=True),
        sa.Column("bookings", sa.Integer(), nullable=True),
        sa.Column("favorites", sa.Integer(), nullable=True),
        sa.Column("external_rating", sa.Double(), nullable=True),
        sa.Column("attributes", postgresql.JSONB(none_as_null=True, astext_type=sa.Text()), nullable=True),
        sa.ForeignKeyConstraint(
            ["market_id"], ["markets.id"], name=op.f("homes_market_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("homes_pkey")),
    )
    op.create_index(op.f("homes_market_id_index"), "homes", ["market_id"], unique=False)
    op.create_index(op.f("homes_revision_index"), "homes", ["revision"], unique=False)
    op.create_table(
        "strategy_versions",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("strategy_id", sa.BigInteger(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("settings", postgresql.JSONB(none_as_null=True, astext_type=sa.Text()), nullable=False),
        sa.Column("change_id", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["change_id"], ["changes.id"], name=op.f("strategy_versions_change_id_fkey")),
        sa.ForeignKeyConstraint(
            ["strategy_id"],
            ["strategies.id"],
            name=op.f("strategy_versions_strategy_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("strategy_versions_pkey")),
        sa.UniqueConstraint("strategy_id", "number", name=op.f("strategy_versions_strategy_id_number_key")),
    )
    op.create_index(
        op.f("strategy_versions_change_id_index"), "strategy_versions", ["change_id"], unique=False
    )
    op.create_table(
        "calendars",
        sa.Column("home_id", sa.Text(collation="C"), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("first_night", sa.Date(), nullable=False),
        sa.Column("last_night", sa.Date(), nullable=True),
        sa.Column("blocked", sa.LargeBinary(), nullable=False),
        sa.Column("minimums", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["home_id"], ["homes.id"], name=op.f("calendars_home_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("home_id", name=op.f("calendars_pkey")),
    )
    op.create_index(op.f("calendars_revision_index"), "calendars", ["revision"], unique=False)
    op.create_table(
        "priorities",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("home_id", sa.Text(collation="C"), nullable=False),
        sa.Column("score", sa.Integer(), nullable=False),
        sa.Column("live_from", sa.Date(), nullable=True),
        sa.Column("live_until", sa.Date(), nullable=True),
        sa.Column("stay_from", sa.Date(), nullable=True),
        sa.Column("stay_until", sa.Date(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("set_in", sa.BigInteger(), nullable=False),
        sa.Column("added_in", sa.BigInteger(), nullable=False),
        sa.Column("removed_in", sa.BigInteger(), nullable=True),
        sa.CheckConstraint("score BETWEEN 0 AND 100", name=op.f("priorities_score_check")),
        sa.ForeignKeyConstraint(["added_in"], ["changes.id"], name=op.f("priorities_added_in_fkey")),
        sa.ForeignKeyConstraint(
            ["home_id"], ["homes.id"], name=op.f("priorities_home_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["removed_in"], ["changes.id"], name=op.f("priorities_removed_in_fkey")),
        sa.ForeignKeyConstraint(["set_in"], ["changes.id"], name=op.f("priorities_set_in_fkey")),
        sa.PrimaryKeyConstraint("id", name=op.f("priorities_pkey")),
    )
    op.create_index(op.f("priorities_added_in_index"), "priorities", ["added_in"], unique=False)
    op.create_index(op.f("priorities_home_id_index"), "priorities", ["home_id"], unique=False)
    op.create_index(op.f("priorities_removed_in_index"), "priorities", ["removed_in"], unique=False)
    op.create_table(
        "publications",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("market_id", sa.BigInteger(), nullable=True),
        sa.Column("version_id", sa.BigInteger(), nullable=True),
        sa.Column("live_from", sa.DateTime(timezone=True), nullable=False),
        sa.Column("change_id", sa.BigInteger(), nullable=False),
        sa.Column("withdrawn_in", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(["change_id"], ["changes.id"], name=op.f("publications_change_id_fkey")),
        sa.ForeignKeyConstraint(
            ["withdrawn_in"], ["changes.id"], name=op.f("publications_withdrawn_in_fkey")
        ),
        sa.ForeignKeyConstraint(
            ["market_id"], ["markets.id"], name=op.f("publications_market_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["version_id"], ["strategy_versions.id"], name=op.f("publications_version_id_fkey")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("publications_pkey")),
    )
    op.create_index(op.f("publications_change_id_index"), "publications", ["change_id"], unique=False)
