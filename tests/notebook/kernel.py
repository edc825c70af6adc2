"""A real ipykernel, and as much of a front end as it takes to know what a cell would show."""

import ast
import os
import sys
import textwrap
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from jupyter_client import KernelManager

PATIENCE = 60
WIDGET = "application/vnd.jupyter.widget-view+json"


def environment(**extra):
    """This process's, without a developer's keys and settings, and with this Python first on the path."""
    private = ("_API_KEY", "_AUTH_TOKEN", "_API_BASE", "_BASE_URL", "AUTOSWARM_MODEL", "AUTOSWARM_REPLAY_ONLY")
    kept = {name: value for name, value in os.environ.items() if not name.endswith(private)}
    return {**kept, "PATH": os.pathsep.join([str(Path(sys.executable).parent), kept["PATH"]]), **extra}


@dataclass
class Cell:
    id: str
    messages: list = field(default_factory=list)
    outputs: list = field(default_factory=list)
    """The bundles that the notebook would save, with updates applied."""
    printed: str = ""
    status: str = ""
    traceback: str = ""
    idle: bool = False

    @property
    def kinds(self):
        return [message["msg_type"] for message in self.messages]

    @property
    def html(self):
        (output,) = filter(None, self.outputs)
        return output["text/html"]

    @property
    def text(self):
        return " ".join(" ".join(output.get("text/plain", "") for output in self.outputs).split())


class Kernel:
    def __init__(self, folder):
        self._folder = folder
        self._cells = {}
        self._displays = {}
        self._views = Counter()
        self._has_sent = False
        self._clock = datetime.now(UTC)
        self.widgets = {}
        """The state of each widget that is open."""
        self.draws_widgets = True

    def __enter__(self):
        self._manager = KernelManager()
        self._manager.start_kernel(cwd=self._folder, env=environment(IPYTHONDIR=str(self._folder / "ipython")))
        self.client = self._manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(PATIENCE)
        return self

    def __exit__(self, *exception):
        self.client.stop_channels()
        self._manager.shutdown_kernel(now=True)

    def start(self, code, attended=True, run_all=False, cell_id=None, metadata=None):
        self.client.session.metadata = {"cellId": cell_id} if cell_id else metadata or {}
        cell = Cell(
            self.client.execute(textwrap.dedent(code).lstrip("\n"), allow_stdin=attended, stop_on_error=run_all)
        )
        self._cells[cell.id] = cell
        return cell

    def finish(self, cell):
        self.until(lambda: cell.idle)
        while (reply := self.client.get_shell_msg(timeout=PATIENCE))["parent_header"]["msg_id"] != cell.id:
            pass
        cell.status = reply["content"]["status"]
        self._catch_up()
        return cell

    def run(self, code, attended=True):
        return self.finish(self.start(code, attended))

    def ok(self, code, attended=True):
        cell = self.run(code, attended)
        assert cell.status == "ok", cell.traceback or cell.printed
        return cell

    def value(self, expression):
        return ast.literal_eval(self.ok(f"print(repr({expression}))").printed)

    def interrupt(self):
        self._manager.interrupt_kernel()

    def complete(self, code):
        return self.client.complete(code, reply=True, timeout=PATIENCE)["content"]

    def showing(self, text):
        return any(text in str(state.get("value")) for state in self.widgets.values())

    def buttons(self):
        return {s["description"]: key for key, s in self.widgets.items() if s["_model_name"] == "ButtonModel"}

    def click(self, label):
        self.press(self.buttons()[label])

    def press(self, button):
        self._send(button, {"method": "custom", "content": {"event": "click"}})

    def clear(self, cell):
        """Take the cell's outputs off the page."""
        while cell.outputs:
            self._count_view(output := cell.outputs.pop(), -1)
            output.clear()

    def until(self, condition):
        while not condition():
            self._take(self.client.get_iopub_msg(timeout=PATIENCE))

    def _send(self, widget, data):
        message = self.client.session.msg("comm_msg", {"comm_id": widget, "data": data})
        self._clock = message["header"]["date"] = self._clock + timedelta(seconds=1)  # no two make a double click
        self._has_sent = True
        self.client.shell_channel.send(message)

    def _catch_up(self):
        """Until the kernel has dealt with all that the page has told its widgets."""
        while self._has_sent:
            self._has_sent, marker = False, Cell(self.client.kernel_info())
            self._cells[marker.id] = marker
            self.until(lambda marker=marker: marker.idle)

    def _count_view(self, bundle, change):
        """A page tells a widget that asks for it how often it is shown."""
        if "_view_count" in self.widgets.get(widget := bundle.get(WIDGET, {}).get("model_id"), {}):
            self._views[widget] += change
            self._send(widget, {"method": "update", "state": {"_view_count": self._views[widget]}})

    def _take(self, message):
        kind, content = message["msg_type"], message["content"]
        cell = self._cells.get(message["parent_header"].get("msg_id"), Cell(""))
        if kind == "status":
            cell.idle = content["execution_state"] == "idle"
        elif kind != "execute_input":
            cell.messages.append(message)
        if kind == "stream":
            cell.printed += content["text"]
        elif kind == "error":
            cell.traceback = "\n".join(content["traceback"])
        elif kind in ("display_data", "execute_result"):
            cell.outputs.append(bundle := dict(content["data"]))
            self._displays.setdefault(content.get("transient", {}).get("display_id"), []).append(bundle)
            self._count_view(bundle, 1)
        elif kind == "update_display_data":
            for bundle in filter(None, self._displays[content["transient"]["display_id"]]):
                self._count_view(bundle, -1)
                bundle.clear()
                bundle.update(content["data"])
                self._count_view(bundle, 1)
        elif kind.startswith("comm_") and not self.draws_widgets:
            if kind == "comm_open":
                self._has_sent = True
                self.client.shell_channel.send(self.client.session.msg("comm_close", {"comm_id": content["comm_id"]}))
        elif kind in ("comm_open", "comm_msg"):
            self.widgets.setdefault(content["comm_id"], {}).update(content["data"].get("state", {}))
        elif kind == "comm_close":
            del self.widgets[content["comm_id"]]
