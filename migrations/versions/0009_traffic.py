"""Imported views and revenue, by home and day"""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "traffic",
        sa.Column("home_id", sa.Text(collation="C"), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("views", sa.BigInteger(), nullable=False),
        sa.Column("revenue", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("home_id", "day", name=op.f("traffic_pkey")),
    )
    op.create_index(op.f("traffic_day_index"), "traffic", ["day"])
