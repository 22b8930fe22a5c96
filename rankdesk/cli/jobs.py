"""`rankdesk jobs` and `rankdesk worker`: list and run the scheduled jobs."""

from datetime import date, datetime
from typing import TYPE_CHECKING, Annotated, Any
from zoneinfo import ZoneInfo

import typer

from rankdesk.cli.shared import Format, FormatOption, print_json, print_table, say
from rankdesk.core.actors import local_actor
from rankdesk.core.errors import RankdeskError
from rankdesk.store.startup import open_desk
from strategies.base.markets import Market

if TYPE_CHECKING:
    from rankdesk.admin.jobs.runs import JobRun

commands = typer.Typer(help="See and run the daily jobs.", no_args_is_help=True, rich_markup_mode=None)


@commands.command("run")
def run_job(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The job, such as snapshots.")],
    as_of: Annotated[str | None, typer.Option(metavar="DATE", help="For this day, as YYYY-MM-DD.")] = None,
    market: Annotated[str | None, typer.Option(metavar="NAME", help="Only in this market.")] = None,
    output: FormatOption = Format.table,
) -> None:
    """Run one job now, and wait for it."""
    from rankdesk.admin.jobs.runs import run_job_here
    from rankdesk.store.tasks.lifecycle import SUCCEEDED
    from rankdesk.store.tasks.queued import format_job_label

    try:
        day = date.fromisoformat(as_of) if as_of else None
    except ValueError:
        raise RankdeskError(f"--as-of takes a day as YYYY-MM-DD, not “{as_of}”.") from None
    with open_desk() as desk:
        runs = run_job_here(desk, local_actor(), name, market, day)
    if output is Format.json:
        print_json([_as_data(run) for run in runs])
    else:
        print_table(
            ["Market", "Day", "State", "Outcome"],
            ([_market_and_argument(run), run.day, run.state, run.outcome] for run in runs),
        )
    if failed := [run for run in runs if run.state != SUCCEEDED]:
        job = format_job_label(name, failed[0].argument)
        raise RankdeskError(f"The job {job} failed in {failed[0].market.name}. {failed[0].outcome}")


@commands.command("list")
def list_jobs(output: FormatOption = Format.table) -> None:
    """Each job's last and next run in each market, on the market's clock."""
    from rankdesk.admin.jobs.registry import JOBS
    from rankdesk.admin.jobs.runs import jobs_overview
    from rankdesk.store.tasks.queued import format_job_label

    with open_desk() as desk:
        overview = jobs_overview(desk, local_actor())
    if not overview.statuses:
        say(
            f"There is no market for jobs to run in yet. The jobs are: {', '.join(job.name for job in JOBS)}."
        )
    elif not overview.workers:
        say("No worker is running. Start one with: rankdesk serve, or rankdesk worker")
    if output is Format.json:
        print_json(
            [
                {"job": status.job.name, "market": status.market.name, "next_at": status.next_at.isoformat()}
                | _argument_data(status.argument)
                | {"last": status.last and _as_data(status.last)}
                for status in overview.statuses
            ]
        )
        return
    print_table(
        ["Job", "Market", "Next run", "Last run", "State", "Outcome"],
        (
            [
                format_job_label(status.job.name, status.argument),
                status.market.name,
                _local_time(status.next_at, status.market),
            ]
            + (
                [_local_time(status.last.started_at, status.market), status.last.state, status.last.outcome]
                if status.last
                else [None, "never run", None]
            )
            for status in overview.statuses
        ),
    )


def worker(as_child: Annotated[bool, typer.Option("--as-child", hidden=True)] = False) -> None:
    """Run the daily jobs, without the console."""
    from rankdesk.admin.jobs.process import work_until_stopped

    with open_desk() as desk:
        if not as_child:
            say("The worker is running (Ctrl-C stops it)")
        work_until_stopped(desk, as_child=as_child)


def run_as_child(run_id: int) -> None:
    """Do an attached run, such as a forecast, for the server that started this process."""
    from rankdesk.admin.jobs.registry import ON_REQUEST
    from rankdesk.store.tasks import attached

    with open_desk() as desk:
        attached.run_as_child(desk, run_id, ON_REQUEST)


def _local_time(moment: datetime | None, market: Market) -> str | None:
    return f"{moment.astimezone(ZoneInfo(market.time_zone)):%Y-%m-%d %H:%M %Z}" if moment else None


def _market_and_argument(run: "JobRun") -> str:
    return f"{run.market.name}: {run.argument}" if run.argument else run.market.name


def _argument_data(argument: str) -> dict[str, str]:
    return {"argument": argument} if argument else {}


def _as_data(run: "JobRun") -> dict[str, Any]:
    data = {name: value for name, value in vars(run).items() if name not in ("argument", "progress")}
    started_at = run.started_at and run.started_at.isoformat()
    return data | {"market": run.market.name, "started_at": started_at} | _argument_data(run.argument)
