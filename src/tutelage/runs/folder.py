"""Reading and writing a run folder. docs/runs.md describes the format.

Replacing the checkpoint is what commits a save. The setup never changes and the episode log only
grows, so whenever a process dies, the files still agree with the last checkpoint.
"""

import hashlib
import io
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import filelock
import numpy as np
import safetensors
import safetensors.numpy

from tutelage.arrays import Arrays
from tutelage.errors import TutelageError
from tutelage.runs.episodes import EpisodeLog

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT = 1
SETUP = "run.json"
CHECKPOINT = "checkpoint.safetensors"
EPISODES = "episodes.csv"
ADVICE = "advice.json"
CURVE = "curve.png"
_LOCK = ".lock"


class RunError(TutelageError):
    """A folder cannot be opened, or written, as a run."""


@dataclass(frozen=True)
class Snapshot:
    """All that a run holds. Only `setup` must stay the same from one save to the next."""

    setup: dict[str, Any]
    progress: dict[str, Any]
    advice: list[dict[str, Any]]
    arrays: Arrays
    episodes: EpisodeLog


def check_free(path: str | os.PathLike[str]) -> None:
    """Refuse a path where a new run would overwrite or join other files."""
    path = Path(path)
    if (path / SETUP).exists():
        raise RunError(f"{path} already holds a run. Resume it, or choose another folder.")
    if path.exists() and (not path.is_dir() or any(f.name != _LOCK for f in path.iterdir())):
        raise RunError(f"{path} is not an empty folder. Choose a new folder for the run.")


class RunFolder:
    """One agent's view of a folder: it writes only over what it last read or wrote there."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        self._lock = filelock.FileLock(self.path / _LOCK, blocking=False)
        self._checksum: str | None = None
        self._logged = 0
        self._setup: dict[str, Any] = {}  # as on disk, where an older run lacks the newer keys

    def read(self) -> Snapshot:
        """The last complete save. This takes no lock, so a run opens while it trains."""
        if not (self.path / SETUP).is_file():
            raise RunError(f"{self.path} is not a run: it has no {SETUP}. Check the path.")
        with self.refusing_damage():
            setup = json.loads((self.path / SETUP).read_bytes())
            if (found := setup.pop("format")) > FORMAT:
                raise RunError(
                    f"{self.path} has run format {found}, and this version of Tutelage reads up "
                    f"to {FORMAT}. Upgrade Tutelage to open it."
                )
            arrays = safetensors.numpy.load((self.path / CHECKPOINT).read_bytes())
            checksum = arrays.pop("checksum").tobytes().hex()
            if found != FORMAT or checksum != _checksum(setup, arrays):
                raise ValueError(f"{CHECKPOINT} or {SETUP} does not match the checksum")
            record = json.loads(arrays.pop("record").tobytes())
            with (self.path / EPISODES).open("rb") as lines:
                episodes = EpisodeLog(islice(lines, 1 + record["episodes"]))
            if episodes.checksum != record["episodes_crc"]:
                raise ValueError(f"{EPISODES} does not match its checksum")
            self._checksum, self._logged, self._setup = checksum, episodes.size, setup
            return Snapshot(setup, record["progress"], record["advice"], arrays, episodes)

    @contextmanager
    def refusing_damage(self) -> Iterator[None]:
        """Turn what malformed data raises into a refusal."""
        try:
            yield
        except (
            OSError,
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            OverflowError,
            RecursionError,
            safetensors.SafetensorError,
        ) as error:
            raise RunError(
                f"The run in {self.path} is damaged ({error}). Restore it from a copy, or train "
                "again in another folder."
            ) from error

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the right to write. Claims nest, and end with the process however it dies."""
        if not (self.path / SETUP).exists():
            self._checksum, self._logged = None, 0
        try:
            if self._checksum is None:
                check_free(self.path)  # before the lock file joins someone's files
            self.path.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except filelock.Timeout:
            raise RunError(
                f"Another process is training in {self.path}. Wait for it, or copy the folder."
            ) from None
        except OSError as error:
            raise RunError(f"Cannot write to {self.path} ({error}). Choose another.") from error
        try:
            self._check_unchanged()
            yield
        finally:
            self._lock.release()

    def write(self, snapshot: Snapshot) -> None:
        """Save, within a claim."""
        log = snapshot.episodes
        record = {
            "progress": snapshot.progress,
            "advice": snapshot.advice,
            "episodes": log.count,
            "episodes_crc": log.checksum,
        }
        # safetensors silently scrambles arrays that are not in C order.
        arrays = {name: np.asarray(array, order="C") for name, array in snapshot.arrays.items()}
        arrays["record"] = np.frombuffer(json.dumps(record).encode(), np.uint8)
        if self._checksum is None:
            self._setup = snapshot.setup
        checksum = _checksum(self._setup, arrays)
        arrays["checksum"] = np.frombuffer(bytes.fromhex(checksum), np.uint8)

        with (self.path / EPISODES).open("ab") as file:
            file.truncate(self._logged)  # lines from a save that never finished
            file.writelines(log.blocks(self._logged))
            file.flush()
            os.fsync(file.fileno())
        if self._checksum is None:
            self._replace(SETUP, _readable({"format": FORMAT, **self._setup}))
        self._replace(CHECKPOINT, safetensors.numpy.save(arrays))
        self._checksum, self._logged = checksum, log.size
        self._replace(ADVICE, _readable(snapshot.advice))

    def draw(self, curve: "Figure") -> None:
        """Replace the learning curve, within a claim."""
        picture = io.BytesIO()
        curve.savefig(picture, format="png")
        self._replace(CURVE, picture.getvalue())

    def _check_unchanged(self) -> None:
        if self._checksum is None:
            check_free(self.path)
            return
        with self.refusing_damage(), safetensors.safe_open(self.path / CHECKPOINT, "np") as file:
            checksum = file.get_tensor("checksum").tobytes().hex()
        if checksum != self._checksum:
            raise RunError(
                f"The run in {self.path} has changed since this agent opened it. Open it again, "
                "or save to another folder."
            )

    def _replace(self, name: str, data: bytes) -> None:
        partial = self.path / f".{name}.partial"
        try:
            with partial.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(self.path / name)
        finally:
            partial.unlink(missing_ok=True)


def _readable(data: object) -> bytes:
    return json.dumps(data, indent=2).encode() + b"\n"


def _checksum(setup: dict[str, Any], arrays: Arrays) -> str:
    digest = hashlib.sha256(json.dumps(setup).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()
