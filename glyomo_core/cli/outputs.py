"""The files that one clip's results go to, and what they must not replace."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from glyomo_core.errors import OutputError
from glyomo_core.io.files import blaming_output, check_replaceable, claiming, partial_path, private_path, set_aside
from glyomo_core.io.paths import ANNOTATED_SUFFIX, RESULTS_BAG_SUFFIX, SIGHTINGS_SUFFIX
from glyomo_core.io.provenance import Provenance
from glyomo_core.io.recording import is_recording
from glyomo_core.io.table import is_results_table
from glyomo_core.sightings.journal import is_journal
from glyomo_core.sightings.watch import Debounce

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outputs:
    table: Path
    video: Path | None
    bag: Path | None
    sightings: tuple[Path, Debounce] | None = None
    source: Path | None = None
    """The input, if it is a file or a folder."""

    @classmethod
    def named(
        cls,
        folder: Path,
        name: str,
        video: bool = False,
        bag: bool = False,
        debounce: Debounce | None = None,
        source: Path | None = None,
    ) -> Outputs:
        """Refuses to replace anything but an earlier result, as label files have the same names."""
        outputs = cls(
            folder / f"{name}.csv",
            folder / f"{name}{ANNOTATED_SUFFIX}" if video else None,
            folder / f"{name}{RESULTS_BAG_SUFFIX}" if bag else None,
            (folder / f"{name}{SIGHTINGS_SUFFIX}.jsonl", debounce) if debounce else None,
            source,
        )
        check_replaceable(outputs.table, is_results_table)
        if outputs.video:
            check_replaceable(outputs.video, is_recording)
        if outputs.bag:
            check_replaceable(outputs.bag, _is_results_bag)
        if outputs.sightings:
            check_replaceable(outputs.sightings[0], is_journal)
        check_source(outputs.table, source)
        return outputs

    @property
    def paths(self) -> list[Path]:
        sightings = (self.sightings[0], self.sightings[0].with_suffix("")) if self.sightings else ()
        return [path for path in (self.table, self.video, self.bag, *sightings) if path]

    @contextmanager
    def claimed(self, topic: str = "") -> Iterator[None]:
        """Write the files within this. Earlier results that a new run would not give again are first set aside."""
        with claiming(self.table):
            provenance = Provenance.of(self.source, topic)
            with blaming_output(self.table):
                check_source(self.table, self.source)
                if reason := reason_to_keep(self.table, self.source, topic):
                    aside = set_aside(self._earlier(), self.table.parent, self.table.stem)
                    _log.warning("%s %s, so the earlier results are now in %s", self.table, reason, aside)
                provenance.write(self.table)
            yield
            with blaming_output(self.table):
                provenance.write(self.table)

    def _earlier(self) -> list[Path]:
        """All that belongs with the table, whichever files this run makes."""
        kinds: dict[str, Callable[[Path], bool]] = {
            ".csv": is_results_table,
            ANNOTATED_SUFFIX: is_recording,
            RESULTS_BAG_SUFFIX: _is_results_bag,
            f"{SIGHTINGS_SUFFIX}.jsonl": is_journal,
            SIGHTINGS_SUFFIX: Path.is_dir,
        }
        paths = {self.table.with_name(self.table.stem + suffix): is_ours for suffix, is_ours in kinds.items()}
        finished = [path for path, is_ours in paths.items() if path.exists() and is_ours(path)]
        return [*finished, *map(partial_path, paths), private_path(self.table, ".json")]


def _is_results_bag(path: Path) -> bool:
    from glyomo_core.io.bags.writing import is_results_bag  # slow to import

    return is_results_bag(path)


def reason_to_keep(table: Path, source: Path | None, topic: str = "") -> str:
    """Why a run on that footage must not replace the table, if it must not."""
    if not (table.exists() or partial_path(table).exists()):
        return ""
    if not (earlier := Provenance.read(table)):
        return "was not known to be of this footage"
    if not earlier.is_from(source):
        return "was of other footage"
    if topic and topic != earlier.topic:
        return f"was of the topic {earlier.topic}"
    return "" if earlier.is_intact(table) else "had been edited"


def check_source(table: Path, source: Path | None) -> None:
    """Two inputs of one name that both exist would push each other's results aside, run after run."""
    earlier = Provenance.read(table) if table.exists() or partial_path(table).exists() else None
    if earlier and earlier.source and not earlier.is_from(source) and earlier.is_from(Path(earlier.source)):
        raise OutputError(f"{table} holds the results of {earlier.source}; choose another --out")


def with_folders(inputs: Collection[Path]) -> set[Path]:
    """The real paths of some inputs and of every folder above them."""
    return {each for path in inputs for each in (path.resolve(), *path.resolve().parents)}


def check_spares(outputs: Collection[Path], spared: Collection[Path]) -> None:
    for path in (each for output in outputs for each in (output, partial_path(output))):
        if Path(os.path.realpath(path)) in spared:
            raise OutputError(f"{path} is an input and would be replaced; choose another --out")
