"""The child program that brings a model from huggingface.co. Progress goes to stdout, a failure to stderr."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import filelock
import gguf
import huggingface_hub as hub
import truststore
from tqdm import tqdm

from ..wire import certificates
from .catalog import HubFile, Published, find
from .child import take_orders
from .convert import FILES_BESIDE_WEIGHTS, convert
from .encoders import ENCODERS, Encoder

_BAR = "{desc} {percentage:3.0f}% |{bar:24}| {n_fmt}B of {total_fmt}B, {remaining} left"
_SMALL_FILE = 20_000_000
_scratch = contextlib.ExitStack()

if TYPE_CHECKING:
    _Tqdm = tqdm[Any]
else:
    _Tqdm = tqdm


class _Bar(_Tqdm):
    def __init__(self, *, total: int | None = None, initial: int = 0, label: str = "Downloading", **_: Any) -> None:
        super().__init__(
            desc=label,
            total=total,
            initial=initial,
            disable=not total or total < _SMALL_FILE,
            file=sys.stdout,
            bar_format=_BAR,
            unit_scale=True,
            mininterval=1,
        )


def install(model: Published | HubFile) -> None:
    """Make the file in a scratch folder and move it into place, so that a file under its own name is always whole."""
    target = model.path
    target.parent.mkdir(parents=True, exist_ok=True)
    with _only_installer(model), _scratch:
        if target.exists():
            return
        folder = target.with_suffix(".partial")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        _scratch.callback(shutil.rmtree, folder, ignore_errors=True)
        made = _make_from_weights(model, folder) if isinstance(model, Published) else _copy_hub_file(model, folder)
        with made.open("rb+") as file:
            os.fsync(file.fileno())
        made.replace(target)


@contextlib.contextmanager
def _only_installer(model: Published | HubFile) -> Iterator[None]:
    lock = filelock.FileLock(model.path.with_suffix(".lock"))
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        print(f"Waiting for another process that is fetching {model.name}.", flush=True)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _make_from_weights(model: Published, folder: Path) -> Path:
    names = (*FILES_BESIDE_WEIGHTS, *model.weights)
    found = [hub.try_to_load_from_cache(model.repo, name, revision=model.revision) for name in names]
    if all(isinstance(path, str) for path in found):
        _check_space(folder, model.file_bytes)
        print(f"Preparing {model.repo} from your Hugging Face cache. This happens once.", flush=True)
        weights = Path(str(found[0])).parent
    else:
        _check_space(folder, model.download_bytes + model.file_bytes)
        print(
            f"Downloading {model.repo} ({_size(model.download_bytes)}) from huggingface.co. This happens once; "
            f"{_size(model.file_bytes)} is kept in {folder.parent}.",
            flush=True,
        )
        for name in names:
            hub.hf_hub_download(model.repo, name, revision=model.revision, local_dir=folder, tqdm_class=_Bar)
        weights = folder
    made = folder / f"model{model.path.suffix}"
    if isinstance(model, Encoder):
        from .convert_encoder import convert_encoder

        convert_encoder(weights, made)
        return made
    with _Bar(total=model.download_bytes, label="Converting ") as bar:
        convert(weights, made, gguf.GGMLQuantizationType[model.precision], bar.update)
    return made


def _copy_hub_file(model: HubFile, folder: Path) -> Path:
    size = hub.get_hf_file_metadata(hub.hf_hub_url(model.repo, model.file)).size or 0
    _check_space(folder, size)
    print(
        f"Downloading {model.repo}/{model.file} ({_size(size)}) from huggingface.co. This happens once; "
        f"it is kept in {folder.parent}.",
        flush=True,
    )
    return Path(hub.hf_hub_download(model.repo, model.file, local_dir=folder, tqdm_class=_Bar))


def _check_space(folder: Path, needed: int) -> None:
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise OSError(f"it needs {_size(needed)} of disk space, and {folder.parent} has {_size(free)}")


def _size(count: int) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"


def _explain(error: Exception, model: Published | HubFile) -> str:
    cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
    if problem := certificates.problem_in(error):
        return f"huggingface.co cannot be reached: {problem}."
    if isinstance(error, hub.errors.LocalEntryNotFoundError | hub.errors.OfflineModeIsEnabled):
        return (
            "huggingface.co cannot be reached. Check the connection and HF_HUB_OFFLINE, or copy "
            f"{model.path.name} from another machine into {model.path.parent}."
        )
    if isinstance(error, hub.errors.HfHubHTTPError):
        status = error.response.status_code
        if isinstance(model, HubFile) and status in (401, 403, 404):
            return (
                f"it is no file on this machine, and huggingface.co answered {status} for {model.file} in "
                f"{model.repo}. Check the name; a private or gated repository needs HF_TOKEN."
            )
        return f"huggingface.co answered {status}. Try again later."
    if isinstance(error, OSError):
        return f"{cause}. Make room, or set AUTOSWARM_MODELS_DIR to a folder that you can write to."
    return f"{cause}. Check the connection to huggingface.co and try again."


def main() -> None:
    name = take_orders(before_exit=_scratch.close)["name"]
    model = ENCODERS.get(name) or find(name)
    assert isinstance(model, Published | HubFile)
    truststore.inject_into_ssl()  # before version 2, the hub's client trusts certifi alone
    try:
        install(model)
    except Exception as error:
        sys.exit(_explain(error, model))


if __name__ == "__main__":
    main()
