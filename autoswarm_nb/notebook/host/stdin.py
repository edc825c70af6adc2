"""Makes `input` in a kernel take its answer only from its own box.

JupyterLab leaves an interrupted cell's box on the page, and ipykernel gives what is typed there to whoever asks next.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from . import kernel

_IGNORED = "That was typed in the box of an earlier question, and does not count. Answer in this cell."


@contextmanager
def own_box_only() -> Iterator[None]:
    """A reply names the request that it answers. One that names none, as from a console, has only one box."""
    if kernel.shell() is None:  # marimo sees to this itself
        yield
        return
    session = kernel.shell().kernel.session
    send, receive = session.send, session.recv
    asked: set[str | None] = {None}

    def noting_the_request(*args: Any, **kwargs: Any) -> Any:
        message = send(*args, **kwargs)
        if message and message["header"]["msg_type"] == "input_request":
            asked.add(message["header"]["msg_id"])
        return message

    def skipping_other_boxes(*args: Any, **kwargs: Any) -> Any:
        sender, message = receive(*args, **kwargs)
        if message and message["msg_type"] == "input_reply" and message["parent_header"].get("msg_id") not in asked:
            print(_IGNORED, flush=True)
            return None, None
        return sender, message

    session.send, session.recv = noting_the_request, skipping_other_boxes
    try:
        yield
    finally:
        session.send, session.recv = send, receive
