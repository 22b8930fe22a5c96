"""Index the remaining references to changes, which a restore would scan once for each change it removes"""

from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.create_index("priorities_set_in_index", "priorities", ["set_in"])
    op.create_index("publications_withdrawn_in_index", "publications", ["withdrawn_in"])
