"""The progress bar of a training or a replay."""

from functools import partial

from rankdesk.analysis.learning.runs import cancel_run, find_running
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.run_progress import ShownRun, run_progress
from rankdesk.core.actors import Right


def learning_progress(run_id: int, *, is_form_open: bool) -> None:
    """Draw a run's self-refreshing progress bar, with Cancel for those who may change rankings."""
    run_progress(partial(_load, run_id), "cancel run", run_id, is_form_open=is_form_open)


def _load(run_id: int) -> ShownRun | None:
    desk, actor = current_desk(), current_actor()
    run = find_running(desk, actor, run_id)
    cancel = partial(cancel_run, desk, actor, run_id) if actor.may(Right.STEER) else None
    return ShownRun(run, run.plan.noun, cancel) if run else None
