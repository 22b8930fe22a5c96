"""Remembered column mappings of imports"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "import_mappings",
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("layout", sa.Text(), nullable=False),
        sa.Column("choices", postgresql.JSONB(none_as_null=True, astext_type=sa.Text()), nullable=False),
        sa.Column("change_id", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["change_id"], ["changes.id"], name=op.f("import_mappings_change_id_fkey")),
        sa.PrimaryKeyConstraint("kind", "layout", name=op.f("import_mappings_pkey")),
    )
    op.create_index(op.f("import_mappings_change_id_index"), "import_mappings", ["change_id"], unique=False)
