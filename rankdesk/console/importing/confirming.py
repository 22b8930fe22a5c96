"""The checkboxes beside an import's preview: deactivating or reactivating homes, and accepting concerns.

A concern is a warning, such as that many homes would be deactivated, which must be confirmed before the
import is stored.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self

import streamlit as st

from rankdesk.console.importing.upload import Upload
from rankdesk.console.session import current_desk
from rankdesk.console.widgets.text import plain
from rankdesk.core.errors import for_page
from rankdesk.ingest.concerns import UnconfirmedError
from rankdesk.ingest.registry import IMPORT_KINDS
from rankdesk.ingest.report import Report
from strategies.base.phrases import count_noun

HOME_CHOICES = ("deactivate_missing", "keep_missing", "reactivate")


class Preview(NamedTuple):
    """What a preview showed that an import would overwrite, and the revision at which it showed that."""

    revision: int
    replaced: object

    @classmethod
    def of(cls, report: Report) -> Self:
        replaced = (report.counts, report.changed_fields, report.listings)
        overwrites = IMPORT_KINDS[report.kind].overwrites
        return cls(current_desk().snapshot().revision, replaced if overwrites else None)

    def outdates(self, earlier: "Preview") -> bool:
        """Return whether a change to the database, not just a choice on the page, altered the outcome."""
        return self.revision != earlier.revision and self.replaced != earlier.replaced


def home_choices(upload: Upload, market: str | None) -> dict[str, bool]:
    """Return the ticked boxes of `offer_home_choices` as importer arguments. Each market has its own."""
    return {name: True for name in HOME_CHOICES if st.session_state.get(upload.key(f"{name}_{market}"))}


def offer_home_choices(upload: Upload, market: str | None, report: Report) -> None:
    """Draw the checkboxes that keep or deactivate homes that the file lacks, and reactivate listed ones."""
    chosen, counts, labels = home_choices(upload, market), report.counts, {}
    if missing := counts.get("missing"):
        if "keep_missing" in chosen or (counts["deactivated"] and "deactivate_missing" not in chosen):
            labels["keep_missing"] = (
                f"Keep the {count_noun(missing, 'stored home')} that the file no longer lists"
            )
        else:
            labels["deactivate_missing"] = (
                f"Deactivate the {count_noun(missing, 'stored home')} that the file no longer lists"
            )
    if inactive := counts.get("reactivated" if "reactivate" in chosen else "inactive"):
        labels["reactivate"] = f"Reactivate the {count_noun(inactive, 'inactive home')} that it lists"
    for name, label in labels.items():
        st.checkbox(label, key=upload.key(f"{name}_{market}"))


def ask_about_kind(upload: Upload, error: UnconfirmedError) -> None:
    """Ask whether to preview a file that seems to be of another kind."""
    st.warning(
        plain(f"{' '.join(error.concerns)} Choose its kind above, and upload it there."),
        icon=":material/warning:",
    )
    st.button("Preview it all the same", on_click=st.session_state.update, args=[{upload.key("kind"): True}])


def is_kind_confirmed(upload: Upload) -> bool:
    """Return whether the user chose to preview a file that seems to be of another kind."""
    return bool(st.session_state.get(upload.key("kind")))


def show_concerns(concerns: Sequence[str]) -> None:
    if concerns:
        listed = "".join(f"\n- {plain(for_page(concern))}" for concern in concerns)
        st.error(f"**Check this before you import.**\n{listed}", icon=":material/front_hand:")


def ask_to_confirm(upload: Upload, concerns: Sequence[str]) -> bool:
    """Draw the confirmation box if there are concerns, and return whether they are accepted.

    The box clears when the concerns change.
    """
    return not concerns or st.checkbox(
        "I have checked, and mean this", key=upload.key(f"confirm_{sorted(without_totals(concerns))}")
    )


def without_totals(concerns: Sequence[str]) -> set[str]:
    """Return the concerns without their totals (the 800 of "170 of the 800"), which every booking changes."""
    return {re.sub(r"(?<=\d of the )[\d,]+", "", concern) for concern in concerns}
