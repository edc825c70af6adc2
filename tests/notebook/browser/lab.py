"""JupyterLab in a browser, worked through its own commands."""

from itertools import count

import nbformat
from playwright.sync_api import expect

PATIENCE = 90
_PANEL = "window.jupyterapp.shell.currentWidget"


class Lab:
    def __init__(self, page, address, token, folder):
        self.page = page
        self.folder = folder
        self._numbers = count(1)
        page.goto(f"{address}/lab?token={token}")
        self._restored()

    def open(self, *sources):
        name = f"notebook-{next(self._numbers)}.ipynb"
        cells = [nbformat.v4.new_code_cell(source) for source in sources]
        kernel = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), self.folder / name)
        self.open_file(name)
        return self.folder / name

    def open_file(self, name, with_kernel=True):
        self.command(
            "docmanager:open", path=name, kernelPreference={"shouldStart": with_kernel, "canStart": with_kernel}
        )
        self._panel = self.page.get_by_role("tabpanel", name=name)
        self.page.wait_for_function(f"name => {_PANEL}?.context?.path === name && {_PANEL}.context.isReady", arg=name)
        if with_kernel:
            self.wait_until_idle()

    def wait_until_idle(self):
        self.page.wait_for_function(f"{_PANEL}.sessionContext.session?.kernel?.status === 'idle'")

    def cell(self, index):
        """Of the notebook that was opened last. A reload may bring back the tab of an earlier one."""
        return self._panel.locator(".jp-CodeCell").nth(index)

    def output(self, index):
        return self.cell(index).locator(".jp-OutputArea")

    def start(self, index):
        self.page.evaluate(f"index => {{ {_PANEL}.content.activeCellIndex = index }}", index)
        self.page.evaluate("() => { window.jupyterapp.commands.execute('notebook:run-cell') }")
        return self.output(index)

    def run(self, index):
        self.start(index)
        return self.finished(index)

    def finished(self, index):
        self.page.wait_for_function(f"index => {_PANEL}.content.model.cells.get(index).executionCount", arg=index)
        expect(self.cell(index).locator(".jp-InputPrompt")).not_to_contain_text("*")
        return self.output(index)

    def command(self, name, **arguments):
        script = "async ([name, args]) => { await window.jupyterapp.commands.execute(name, args) }"
        self.page.evaluate(script, [name, arguments])

    def reload(self):
        self.page.reload()
        self._restored()

    def close_all(self):
        self.page.evaluate("""async () => {
            for (const widget of [...window.jupyterapp.shell.widgets('main')]) if (widget.context) widget.dispose()
            await window.jupyterapp.serviceManager.sessions.shutdownAll()
        }""")

    def _restored(self):
        self.page.wait_for_function("window.jupyterapp")
        self.page.evaluate("async () => { await window.jupyterapp.restored }")
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)
