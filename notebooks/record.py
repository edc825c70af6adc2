"""Records the replies that the tutorials lack on the embedded model, and saves each tutorial from a replay.

    python notebooks/record.py [NOTEBOOK ...]

With no notebook named, it does them all and then deletes the recordings that none of them used.
"""

import os
import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

HERE = Path(__file__).parent
LOG_OPENED_FILES = """\
import sys
_opened = open({log!r}, "a", encoding="utf-8", buffering=1)
sys.addaudithook(lambda event, args: event in ("open", "sqlite3.connect") and print(args[0], file=_opened))
"""


def execute(path, startup=None):
    notebook = nbformat.read(path, as_version=4)
    arguments = [f"--IPKernelApp.exec_files={startup}"] if startup else []
    with tempfile.TemporaryDirectory() as scratch:  # a review would bring back the answers of an earlier run
        os.environ["AUTOSWARM_CACHE_DIR"] = scratch
        NotebookClient(notebook, record_timing=False, extra_arguments=arguments).execute(cwd=str(HERE))
    notebook.metadata.language_info = {"name": "python"}
    return notebook


def main(names):
    with tempfile.TemporaryDirectory() as scratch:
        log, startup = Path(scratch, "opened"), Path(scratch, "startup.py")
        startup.write_text(LOG_OPENED_FILES.format(log=str(log)), encoding="utf-8")
        for path in map(Path, names or sorted(HERE.glob("*.ipynb"))):
            print(f"Recording {path.name}", flush=True)
            os.environ.pop("AUTOSWARM_REPLAY_ONLY", None)
            execute(path)
            os.environ["AUTOSWARM_REPLAY_ONLY"] = "1"
            nbformat.write(execute(path, startup), path)
        used = {Path(line).name for line in log.read_text(encoding="utf-8").splitlines()}
    if not names:
        for recording in (HERE / "replies").iterdir():
            if recording.name not in used:
                recording.unlink()


if __name__ == "__main__":
    main(sys.argv[1:])
