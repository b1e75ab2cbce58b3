"""`upwind.report`"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from upwind.config import Config
from upwind.controller.errors import InputError
from upwind.controller.samples import Estimate, Status
from upwind.files.output import new_file
from upwind.missions.mission import Watcher
from upwind.reporting import words
from upwind.reporting.finding import latitude_longitude
from upwind.reporting.page import render_page
from upwind.reporting.reading import read_account
from upwind.reporting.site_map import SiteMap


@dataclass(kw_only=True)
class Report:
    page: Path
    animation: Path | None
    headline: str
    status: Status | None  # None if the log ends before its result
    estimate: Estimate | None  # of the source or home; None if there was no sign of one
    latitude: float | None
    longitude: float | None
    notes: list[str]  # what could not be read

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {
            "page": str(self.page),
            "animation": self.animation and str(self.animation),
            "estimate": self.estimate and self.estimate._asdict(),
        }


def report(
    log: Path | str | Sequence[Path | str],
    config: Config | None = None,
    *,
    out: Path | str = "runs",
    animation: bool = False,
    watch: Watcher | None = None,
) -> Report:
    """Write a log's page in the folder `out`, and with `animation` a GIF. An outside log needs `config`."""
    paths = [Path(log)] if isinstance(log, Path | str) else [*map(Path, log)]
    if not paths:
        raise InputError("a report needs a log")
    account = read_account(paths, config, watch)
    if animation and account.story.survey:
        raise InputError(f"{paths[0]}: a survey has no time to animate; leave out --animation")
    site, place, origin = SiteMap(account), account.place, account.story.config.arena.origin
    html, page, gif = render_page(account, site), new_file(Path(out), "report", ".html"), None
    try:
        page.write_text(html, "utf-8", newline="\n")  # the script must match its hash
        if animation:
            from upwind.reporting.animation import write_animation

            write_animation(gif := new_file(Path(out), "report", ".gif"), account, site)
    except OSError as error:
        raise InputError(f"{out}: cannot write there: {error.strerror}") from None
    latitude, longitude = latitude_longitude(place.x, place.y, origin) if place and origin else (None, None)
    return Report(
        page=page,
        animation=gif,
        headline=words.verdict(account).headline,
        status=account.finding.status if account.finding else None,
        estimate=place,
        latitude=latitude,
        longitude=longitude,
        notes=words.unread(account),
    )
