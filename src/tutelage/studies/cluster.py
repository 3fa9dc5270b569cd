"""Running jobs on a Ray cluster, whose machines need not share a disk with this one."""

import io
import os
import shutil
import signal
import site
import socket
import stat
import sys
import tarfile
import threading
import uuid
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import chdir, contextmanager
from functools import cache, partial
from itertools import islice
from pathlib import Path
from tempfile import gettempdir
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import cloudpickle

import tutelage
from tutelage.errors import TutelageError

_RETRIES = 5  # of a job whose worker or machine is lost
_PATIENCE = 10.0  # seconds for the head to answer
_MOST_MEGABYTES = 500  # of files, which every worker holds in memory


class _Parcel(NamedTuple):
    """What a worker needs. Paths are relative to the top of the files that were sent."""

    version: str
    files: bytes  # a tar archive
    directory: Path
    import_paths: list[Path]
    function: bytes  # pickled, since it can be read only once the user's modules can be imported


def run_on_cluster(
    address: str,
    function: Callable[[Any], str],
    items: Sequence[Any],
    files: Iterable[Path],
    workers: int | None,
) -> Generator[tuple[int, str], None, None]:
    """Yield the index of each item and `function(item)`, once each, as they are finished.

    `function` runs in a copy of the working directory that holds only `files` and the user's
    modules that this process has imported. Relative paths to those work as they do here.
    """
    try:
        import ray
    except ImportError:
        raise TutelageError(
            'A cluster needs Ray. In the clone, on every machine: pip install ".[cluster]"'
        ) from None
    if ray.is_initialized():
        raise TutelageError("Ray is already connected. Call ray.shutdown() before the study.")
    parcel = _pack(function, [_absolute(file) for file in files])
    with _connected(ray, address):
        task = ray.remote(num_cpus=1, max_retries=_RETRIES)(_work)
        shared, waiting = ray.put(parcel), enumerate(items)
        running: dict[Any, int] = {}
        while True:
            for index, item in islice(waiting, (workers or len(items)) - len(running)):
                running[task.remote(shared, item)] = index
            if not running:
                return
            (finished,), _ = ray.wait(list(running))
            yield running.pop(finished), _result(ray, finished)


@contextmanager
def _connected(ray: Any, address: str) -> Iterator[None]:
    on_sigterm = signal.getsignal(signal.SIGTERM)
    try:
        try:
            _knock(address)
            ray.init(address, logging_level="error")
        except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
            raise TutelageError(
                f"Cannot use the Ray cluster at {address}: {error}\nGive the address that `ray "
                "start --head` printed, on a machine that has joined the cluster."
            ) from None
        finally:
            if threading.current_thread() is threading.main_thread():
                signal.signal(signal.SIGTERM, on_sigterm)  # Ray's would exit without a word
        yield
    finally:
        ray.shutdown()


def _knock(address: str) -> None:
    """Raise unless something listens there. Ray would go on trying for a quarter of an hour."""
    if address != "auto":
        place = urlsplit(address if "://" in address else f"//{address}")
        if not (place.hostname and place.port):
            raise ValueError("it is not of the form HOST:PORT")
        socket.create_connection((place.hostname, place.port), _PATIENCE).close()


def _result(ray: Any, finished: Any) -> str:
    try:
        return str(ray.get(finished))
    except ray.exceptions.RayTaskError as error:
        cause = error.cause
        cause.add_note(
            "That was on a worker. Each needs Tutelage and your environment's packages installed, "
            "and any data file must be named with --send."
        )
        raise cause from RuntimeError(str(error))  # which holds the worker's traceback
    except ray.exceptions.RayError as error:
        raise ConnectionError(
            f"The cluster could not finish a job: {error}\nThe same command goes on from here."
        ) from None


def _pack(function: Callable[[Any], str], files: list[Path]) -> _Parcel:
    """Gather what the workers need, laid out as it is here."""
    modules = _users_modules([Path.cwd(), *(file.parent for file in files)])
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w", dereference=True) as tar:
        for file in {*files, *modules}:
            try:
                tar.add(file, _mirrored(file), filter=partial(_admit, archive))
            except OSError as error:
                raise TutelageError(f"Cannot send {file} ({error}). Check the path.") from None
    folders = {folder for module in modules for folder in module.parents}
    imports = [_mirrored(path) for entry in sys.path if (path := Path(entry).resolve()) in folders]
    return _Parcel(
        version=tutelage.__version__,
        files=archive.getvalue(),
        directory=_mirrored(Path.cwd()),
        import_paths=imports,
        function=cloudpickle.dumps(function),
    )


def _admit(archive: io.BytesIO, entry: tarfile.TarInfo) -> tarfile.TarInfo:
    if archive.tell() + entry.size > _MOST_MEGABYTES * 10**6:
        raise TutelageError(
            f"With /{entry.name} there is over {_MOST_MEGABYTES} MB to send. Put large data on "
            "every machine, and open it by an absolute path."
        )
    entry.mode |= stat.S_IWUSR  # so that the copy can be removed
    return entry


def _users_modules(homes: list[Path]) -> set[Path]:
    """The files of the imported modules that lie in `homes`, and belong to no installation."""
    installed: list[str] = [*site.getsitepackages(), site.getusersitepackages(), *tutelage.__path__]
    others = {Path(path).resolve() for path in installed} | {Path(os.__file__).resolve().parent}
    names = (
        getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())
    )
    files = (Path(name) for name in names if isinstance(name, str))
    own = [file for file in files if file.is_file() and others.isdisjoint(file.resolve().parents)]
    places = {place for file in own for place in (_absolute(file), file.resolve())}  # of a link
    return {place for place in places if set(homes) & set(place.parents)}


def _absolute(path: Path) -> Path:
    """Without following links, so that the copy stands where the user's code will look."""
    return Path(os.path.normpath(path.expanduser().absolute()))


def _mirrored(path: Path) -> Path:
    return path.relative_to(path.anchor)


def _work(parcel: _Parcel, item: Any) -> str:
    """One job, on a worker."""
    if parcel.version != tutelage.__version__:
        raise TutelageError(
            f"A worker has Tutelage {tutelage.__version__}, and this machine {parcel.version}. "
            "Install the same version everywhere."
        )
    with _unpacked(parcel):
        return str(cloudpickle.loads(parcel.function)(item))


@contextmanager
def _unpacked(parcel: _Parcel) -> Iterator[None]:
    """Work in a private copy of the files that were sent.

    Ray's own `working_dir` will not do: nodes on one machine share it, and each that starts
    removes it from under the others' jobs.
    """
    home, path = _home(), sys.path
    home.mkdir(mode=0o700)
    try:
        with tarfile.open(fileobj=io.BytesIO(parcel.files)) as tar:
            tar.extraction_filter = lambda entry, _: entry  # its sender also sends the code
            tar.extractall(home)
        sys.path = [*path, *(str(home / folder) for folder in parcel.import_paths)]
        (home / parcel.directory).mkdir(parents=True, exist_ok=True)
        with chdir(home / parcel.directory):
            yield
    finally:
        sys.path = path
        shutil.rmtree(home)


@cache
def _home() -> Path:
    """The same for every job of this process, since imported modules remember where they lie."""
    return Path(gettempdir(), f"tutelage-{uuid.uuid4().hex}")
