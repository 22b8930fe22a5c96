"""The table of saved column mappings for imports."""

from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from models.base import Base, ChangeId


class MappingRow(Base):
    """The columns that someone chose for a kind of file, used again for files with the same headers.

    `layout` is a digest of the headers, whatever their order, letter case and spacing.
    """

    __tablename__ = "import_mappings"

    kind: Mapped[str] = mapped_column(primary_key=True)
    layout: Mapped[str] = mapped_column(primary_key=True)
    choices: Mapped[dict[str, Any]]
    change_id: Mapped[ChangeId]
