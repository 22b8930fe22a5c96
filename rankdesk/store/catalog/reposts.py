"""Reading which homes are copies of one another."""

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from models.reposts import PhotosRow
from rankdesk.core.database.bulk import fetch_in_batches
from strategies.base.arrays import Column
from strategies.base.fields import object_array


def repost_groups_since(session: Session, revision: int) -> dict[str, Column]:
    """Load the homes that joined or left a repost group after `revision`, for `Homes.with_changes`."""
    query = select(PhotosRow.home_id, PhotosRow.repost_group).where(PhotosRow.revision > revision)
    groups = {home_id: group for rows in fetch_in_batches(session, query) for home_id, group in rows}
    return (
        {"id": object_array(groups), "repost_group": np.array([*groups.values()], np.float64)}
        if groups
        else {}
    )
