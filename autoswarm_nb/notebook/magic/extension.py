"""Puts the magic into a shell, in place of any that an earlier load left there."""

import sys
from typing import Any

from IPython.core.inputtransformer2 import cell_magic, classic_prompt
from traitlets import TraitError
from traitlets.config import Config

from .. import frontend  # noqa: F401  (importing it installs it)
from ..host import kernel
from .completion import Matcher
from .magics import AutoSwarmMagics

_NAME = AutoSwarmMagics.__name__


class _BodyAsTyped:
    """Hands the magic its body as typed, before IPython strips `>>>` and `...` or refuses an empty body."""

    has_side_effects = True
    """Keeps it out of a terminal's check for whether the cell is complete."""

    def __call__(self, lines: list[str]) -> list[str]:
        if not lines or lines[0].split()[:1] != ["%%autoswarm"]:
            return lines
        call: list[str] = cell_magic([lines[0], *(lines[1:] or ["\n"])])  # type: ignore[no-untyped-call]
        return call


_BODY_AS_TYPED = _BodyAsTyped()


def load(shell: Any) -> None:
    earlier = shell.magics_manager.registry.get(_NAME)
    if earlier in shell.configurables:
        shell.configurables.remove(earlier)
    magics = AutoSwarmMagics(shell, config=Config())
    _configure(magics, shell.config[_NAME], earlier)
    shell.register_magics(magics)
    # Before IPython 8.6, only a matcher of a magic's arguments can keep Python's own names out of the list.
    matchers = shell.Completer.magic_arg_matchers if kernel.is_older_than(8, 6) else shell.Completer.custom_matchers
    matchers[:] = [matcher for matcher in matchers if not isinstance(matcher, Matcher)]
    matchers.append(Matcher(magics.completions, shell.Completer))
    # After the blank lines are tidied, which is part of every cached request.
    if _BODY_AS_TYPED not in (transforms := shell.input_transformers_cleanup):
        transforms.insert(transforms.index(classic_prompt), _BODY_AS_TYPED)


def _configure(magics: AutoSwarmMagics, settings: Config, earlier: AutoSwarmMagics | None) -> None:
    """Apply the shell's settings. It keeps even refused values, so for those the earlier load's value stays."""
    for name, value in settings.items():
        try:
            magics.update_config(Config({_NAME: {name: value}}))
        except TraitError as error:
            if earlier is None:
                print(f"{_NAME}.{name} is ignored. {error}", file=sys.stderr)
            else:
                setattr(magics, name, getattr(earlier, name))
