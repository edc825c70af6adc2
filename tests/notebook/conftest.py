import pytest

from tests.notebook.kernel import Kernel
from tests.support.server import KEY


@pytest.fixture(scope="session")
def shared_kernel(tmp_path_factory):
    with Kernel(tmp_path_factory.mktemp("kernel")) as kernel:
        yield kernel


def set_up(kernel, server, folder):
    if kernel.widgets:  # a review stays open, also after its test
        kernel.ok("import ipywidgets; ipywidgets.Widget.close_all()")
    kernel.ok(f"""
        %colors nocolor
        import os
        os.chdir({str(folder)!r})
        os.environ.pop("AUTOSWARM_MODEL", None)
        os.environ.update(AUTOSWARM_CACHE_DIR={str(folder / "replies")!r}, MOCK_KEY={KEY!r})
        %reset -f
        from traitlets.config import Config
        get_ipython().config.AutoSwarmMagics = Config(
            model="openai/mock", api_base={server.url!r}, api_key_name="MOCK_KEY"
        )
        %reload_ext autoswarm_nb
        from autoswarm_nb import *
        from autoswarm_nb.notebook.host.history import history
        history.__init__()
        args = {server.args!r}
        def agents(*names):
            return [Agent(n, system_prompt=f"You are {{n}}.", model_name="openai/mock", llm_args=args) for n in names]
        def make_builder(**settings):
            return AutoSwarmBuilder(model_name="openai/mock", additional_llm_args=args, **settings)
    """)
    return kernel


@pytest.fixture
def kernel(shared_kernel, server, tmp_path):
    """A real kernel with an empty namespace, whose magic is configured for the loopback model."""
    return set_up(shared_kernel, server, tmp_path)


@pytest.fixture
def new_kernel(server, tmp_path):
    """For tests that look at, or change, the process itself."""
    with Kernel(tmp_path) as kernel:
        yield set_up(kernel, server, tmp_path)
