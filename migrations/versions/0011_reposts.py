"""Photo hashes, re-posts, and markets that let by the month"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0011"
down_revision = "0010"


def _home(table: str, column: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], ["homes.id"], op.f(f"{table}_{column}_fkey"), ondelete="CASCADE")


def upgrade() -> None:
    op.add_column("markets", sa.Column("lets_by", sa.Text(), server_default="night", nullable=False))
    op.create_table(
        "photos",
        sa.Column("home_id", sa.Text(collation="C"), nullable=False),
        sa.Column("hashes", postgresql.ARRAY(sa.BigInteger()), nullable=False),
        sa.Column("street", sa.BigInteger(), nullable=True),
        sa.Column("repost_group", sa.BigInteger(), nullable=True),
        sa.Column("shared", sa.Integer(), nullable=True),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        _home("photos", "home_id"),
        sa.PrimaryKeyConstraint("home_id", name=op.f("photos_pkey")),
    )
    op.create_table(
        "repost_overrules",
        sa.Column("home_id", sa.Text(collation="C"), nullable=False),
        sa.Column("other_id", sa.Text(collation="C"), nullable=False),
        sa.Column("change_id", sa.BigInteger(), nullable=False),
        _home("repost_overrules", "home_id"),
        _home("repost_overrules", "other_id"),
        sa.ForeignKeyConstraint(["change_id"], ["changes.id"], op.f("repost_overrules_change_id_fkey")),
        sa.PrimaryKeyConstraint("home_id", "other_id", name=op.f("repost_overrules_pkey")),
    )
    for table, columns in (
        ("photos", ("street", "revision")),
        ("repost_overrules", ("other_id", "change_id")),
    ):
        for column in columns:
            op.create_index(op.f(f"{table}_{column}_index"), table, [column])
