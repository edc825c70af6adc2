"""One output of a cell, which can be replaced later."""

from __future__ import annotations

from typing import Any

from . import kernel, marimo

Bundle = dict[str, Any]


class Output:
    def __init__(self) -> None:
        self._handle: Any = None

    def hold(self, bundle: Bundle) -> None:
        """Show something that will be replaced, perhaps when the cell is long over."""
        if self._handle is None:
            self.hold_again(bundle)
        else:
            self.show(bundle)

    def hold_again(self, bundle: Bundle) -> None:
        """Show it in the current cell too. A replacement then updates every cell that has it."""
        self._handle = _display(bundle, self._handle.display_id if self._handle else True)

    def show(self, bundle: Bundle) -> None:
        if self._handle is None:
            _display(bundle, None)
            return
        if not bundle and kernel.is_older_than(8):  # a page of that age ignores an update to nothing
            self._handle.update({"text/plain": ""}, raw=True)
        self._handle.update(bundle, raw=True)


def _display(bundle: Bundle, display_id: str | bool | None) -> Any:
    if marimo.execution() is not None:
        return marimo.Handle(bundle)
    from IPython.display import display

    return display(bundle, raw=True, display_id=display_id)  # type: ignore[no-untyped-call]
