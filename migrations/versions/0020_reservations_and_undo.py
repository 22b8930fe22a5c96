"""Reservations, what undoing an import takes, and how each home came and went"""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"

# Only homes that the API added need to be told apart. A home's first revision is the earliest that is known.
MARK_API_HOMES = """
    ALTER TABLE homes DISABLE TRIGGER keep_changes;
    UPDATE homes SET added_in = changes.id FROM changes, (
        SELECT id, coalesce(min(since), min(homes.revision)) AS first
        FROM homes LEFT JOIN home_changes ON home_id = id GROUP BY id
    ) AS stored WHERE stored.id = homes.id AND changes.id = stored.first AND changes.action = 'homes';
    ALTER TABLE homes ENABLE TRIGGER keep_changes
"""


def upgrade() -> None:
    home_id = sa.Text(collation="C")
    op.create_table(
        "reservations",
        sa.Column("id", sa.BigInteger, sa.Identity(), primary_key=True),
        sa.Column("home_id", home_id, sa.ForeignKey("homes.id", ondelete="CASCADE"), nullable=False),
        sa.Column("external_id", sa.Text),
        sa.Column("check_in", sa.Date, nullable=False),
        sa.Column("check_out", sa.Date, nullable=False),
        sa.Column("is_held", sa.Boolean, nullable=False),
        sa.Column("is_from_api", sa.Boolean, nullable=False),
    )
    op.create_index("reservations_home_id_index", "reservations", ["home_id"])
    op.create_index(
        "reservations_external_id_index",
        "reservations",
        ["external_id"],
        postgresql_where=sa.text("external_id IS NOT NULL"),
    )
    op.create_table(
        "calendar_changes",
        sa.Column("revision", sa.BigInteger, primary_key=True),
        sa.Column("home_id", home_id, primary_key=True),
        sa.Column("difference", sa.JSON),
    )
    op.create_table(
        "listed_homes",
        sa.Column("revision", sa.BigInteger, primary_key=True),
        sa.Column("part", sa.Integer, primary_key=True),
        sa.Column("fields", sa.ARRAY(sa.Text), nullable=False),
        sa.Column("home_ids", sa.ARRAY(sa.Text), nullable=False),
    )
    op.add_column("homes", sa.Column("added_in", sa.BigInteger))
    op.add_column("homes", sa.Column("is_delisted", sa.Boolean, nullable=False, server_default=sa.false()))
    op.execute(MARK_API_HOMES)
