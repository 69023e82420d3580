"""symest check"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

import symest.progress as progress
from symest.cli.common import (
    BAD_INPUT,
    REFUTED,
    UNDECIDED,
    Refusal,
    chosen_format,
    deliver,
    expanded,
    guard_inputs,
    has_colour,
    jobs_option,
    output_option,
    progress_shown,
    timeout_option,
    write_whole,
)
from symest.cli.solve import standard_input

if TYPE_CHECKING:
    from symest.documents.project.settings import Settings
    from symest.results.findings import Report

FORMATS = ("text", "json", "github", "html", "markdown")
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def judging_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """`command` with the options that bear on a verdict, which are the fields of Judging."""
    options = [
        click.option(
            "--given", multiple=True, metavar="STATEMENTS", help="What the text leaves out, in the problem notation."
        ),
        click.option("--preamble", multiple=True, type=_FILE, help="A file of macros."),
        click.option("--settings", type=_FILE, help="Use these, and not the nearest symest.toml or pyproject.toml."),
        click.option("--no-cache", is_flag=True, help="Judge every step afresh, and keep no verdict."),
        timeout_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


@dataclass
class Judging:
    """How the documents are to be judged. An option prevails over a setting."""

    given: tuple[str, ...]
    preamble: tuple[Path, ...]
    settings: Path | None
    no_cache: bool
    timeout: float

    def settings_of(self, document: Path) -> "Settings":
        from symest.documents.project.settings import read_settings, settings_for

        return read_settings(self.settings) if self.settings else settings_for(document)

    def reports(self, files: Sequence[Path], jobs: int = 1) -> list["Report"]:
        """The report on each file, with a bar of progress meanwhile."""
        from symest.documents import check_files
        from symest.documents.project.cache import user_cache_folder

        settings, timeout = self.settings_of(files[0]), self.timeout
        if click.get_current_context().get_parameter_source("timeout") is ParameterSource.DEFAULT:
            timeout = settings.values.get("timeout", timeout)
        cache = None if self.no_cache or not settings.values.get("cache", True) else user_cache_folder()
        stdin = standard_input() if Path("-") in files else None
        for_all = settings if self.settings or files == [Path("-")] else None
        reports = []
        with progress_shown():
            given = "\n".join(self.given)
            for report in check_files(files, given, self.preamble, timeout, jobs, stdin, settings=for_all, cache=cache):
                reports.append(report)
                progress.report("documents", len(reports), len(files))
        return reports


@click.command(short_help="Verify the derivations in a text.")
@click.argument("paths", nargs=-1, callback=expanded, metavar="[FILE_OR_FOLDER]...")
@click.option("--format", type=click.Choice(FORMATS, case_sensitive=False), help="github gives workflow annotations.")
@output_option
@click.option("--all", "in_full", is_flag=True, help="Show each open step, and not one line for each cause.")
@click.option("--strict", is_flag=True, help="Exit with 3 if a step is neither proved nor assumed, or is not read.")
@click.option("--baseline", type=click.Path(dir_okay=False, path_type=Path), help="The file of known findings.")
@click.option("--update-baseline", is_flag=True, help="Record the findings as known, so that only new ones fail.")
@click.option("--no-baseline", is_flag=True, help="Show the known findings too.")
@judging_options
@jobs_option
def check(
    paths: tuple[str, ...],
    format: str | None,
    output: Path | None,
    in_full: bool,
    strict: bool,
    baseline: Path | None,
    update_baseline: bool,
    no_baseline: bool,
    jobs: int,
    **options: Any,
) -> int:
    """Judge each step of the derivations in LaTeX, Markdown, Quarto and notebook files (- is standard input).

    With no file, it checks the `paths` of the settings, which are in symest.toml or under [tool.symest].
    """
    format = chosen_format(format, output, FORMATS)
    if no_baseline and (baseline or update_baseline):
        raise Refusal("--no-baseline cannot go with --baseline or --update-baseline")
    if baseline and not update_baseline and not baseline.exists():
        raise Refusal(f"there is no baseline {baseline}; record it with --update-baseline")
    from symest.render.findings.reports import render_reports

    judging = Judging(**options)
    files = _documents(paths, judging)
    settings = [judging.settings_of(file) for file in files]
    baselines = [baseline or each.baseline for each in settings]
    guard_inputs(output, [*files, *judging.preamble, *baselines, *filter(None, (each.file for each in settings))])
    reports = judging.reports(files, jobs) if files else []
    guard_inputs(output, (path for report in reports for path in report.inputs))
    if not no_baseline:
        reports = _against_baselines(reports, baselines, update_baseline)
    deliver(render_reports(reports, format, output is None and has_colour(sys.stdout), in_full), output)
    statuses = {
        report.exit_status(strict or each.is_strict(file))
        for report, each, file in zip(reports, settings, files, strict=True)
    }
    return next((status for status in (BAD_INPUT, REFUTED, UNDECIDED) if status in statuses), 0)


def _documents(paths: tuple[str, ...], judging: Judging) -> list[Path]:
    """The files to check. A commit hook names excluded files too, so those are left out even when they are named."""
    from symest.documents.check import documents_at

    named = list(map(Path, paths)) or judging.settings_of(Path()).paths
    if not named:
        raise Refusal("name a file or a folder to check, or list them as `paths` in symest.toml")
    for_all = judging.settings_of(Path()) if judging.settings else None
    files = [file for path in named for file in documents_at(path, for_all)]
    if not files:
        raise Refusal(f"there is no document to check in {', '.join(map(str, named))}")
    excluded = [file for file in files if judging.settings_of(file).excludes(file)]
    for file in excluded:
        click.echo(f"note: {file} is excluded by {judging.settings_of(file).file}", err=True)
    return [file for file in files if file not in excluded]


def _against_baselines(reports: list["Report"], paths: list[Path], update: bool) -> list["Report"]:
    """The reports with their known findings silenced. `paths` has the baseline of each report."""
    from symest.documents.project.silencing import Baseline

    baselines = {path: Baseline(path) for path in paths}
    if update:
        for path, baseline in baselines.items():
            baseline.record([report for report, its in zip(reports, paths, strict=True) if its == path])
            write_whole(path, baseline.as_json())
            click.echo(f"{path}: {len(baseline.entries)} known findings", err=True)
    return [baselines[path].applied(report) for report, path in zip(reports, paths, strict=True)]
