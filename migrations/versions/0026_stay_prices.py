"""Nightly prices and stay rules, homes' fees and discounts, and markets' service fees"""

import sqlalchemy as sa
from alembic import op

revision = "0026"
down_revision = "0025"


def upgrade() -> None:
    for name in ("max_nights", "guests_included"):
        op.add_column("homes", sa.Column(name, sa.Integer))
    for name in ("cleaning_fee", "extra_guest_fee", "weekly_discount", "monthly_discount", "bathrooms"):
        op.add_column("homes", sa.Column(name, sa.Double))
    op.add_column("homes", sa.Column("url", sa.Text))
    op.add_column("markets", sa.Column("service_fee", sa.Double, nullable=False, server_default="0"))

    op.alter_column("calendars", "first_night", nullable=True)
    op.alter_column("calendars", "minimums", new_column_name="min_nights")
    for name in ("max_nights", "closed_to_arrival", "closed_to_departure", "price"):
        op.add_column("calendars", sa.Column(name, sa.LargeBinary, nullable=False, server_default=""))

    op.add_column("queued_nights", sa.Column("max_nights", sa.Integer))
    for name in ("closed_to_arrival", "closed_to_departure"):
        op.add_column("queued_nights", sa.Column(name, sa.Boolean))
    op.add_column("queued_nights", sa.Column("price", sa.LargeBinary))
    op.add_column("queued_nights", sa.Column("keep_prices_from", sa.Date))

    # A year of prices stays in its row. Loading reads calendars by ranges of blocks, which bounds its memory
    # only while little is stored out of line, and repricing is spared the compression.
    for table in ("calendars", "queued_nights"):
        op.execute(f"ALTER TABLE {table} SET (toast_tuple_target = 8160)")
