import ast
import graphlib
import importlib.util
import subprocess
import sys
from pathlib import Path

import autoswarm_nb
from autoswarm_nb import core

NOTEBOOK_CODE = {"IPython", "ipywidgets", "ipykernel", "traitlets", "notebook", "nest_asyncio"}
HEAVY = {"IPython", "ipywidgets", "litellm", "pandas", "numpy", "duckdb", "networkx", "opentelemetry", "xllamacpp"}
HEAVY |= {"PIL", "bm25s", "bs4", "chardet", "lxml", "mammoth", "pptx", "pypdfium2", "python_calamine"}


def modules_after(script):
    program = f"{script}\nimport sys\nprint(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    return {name.partition(".")[0] for name in done.stdout.split()}


def test_core_imports_no_notebook_code_even_lazily():
    imported = set()
    for path in Path(core.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                dotted = [getattr(node, "module", None) or "", *(alias.name for alias in node.names)]
                imported.update(part for name in dotted for part in name.split("."))
    assert "pydantic" in imported
    assert not imported & NOTEBOOK_CODE


def test_no_module_imports_itself_by_any_route():
    """Unlike the contracts of `lint-imports`, this also sees a circle between a folder's `__init__` and its files."""
    root = Path(autoswarm_nb.__file__).parent
    parts = {path: path.relative_to(root.parent).with_suffix("").parts for path in root.rglob("*.py")}
    names = {path: ".".join(parts[path]).removesuffix(".__init__") for path in parts}
    imports = {name: set() for name in names.values()}
    for path, name in names.items():
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                source = importlib.util.resolve_name("." * node.level + (node.module or ""), ".".join(parts[path][:-1]))
                members = (f"{source}.{alias.name}" for alias in node.names)
                imports[name].update(member if member in imports else source for member in members)
            elif isinstance(node, ast.Import):
                imports[name].update(alias.name for alias in node.names)
    assert "autoswarm_nb.core" in imports["autoswarm_nb"]
    graphlib.TopologicalSorter(imports).prepare()


def test_the_core_alone_installs_no_front_end():
    script = """
import sys
from autoswarm_nb import core, testing
assert core.Team([core.Agent()])._repr_mimebundle_() is None
assert not [name for name in sys.modules if name.startswith("autoswarm_nb.notebook")]
from autoswarm_nb import Budget
assert "autoswarm_nb.core.views" not in sys.modules
assert "text/html" in core.Team([core.Agent()])._repr_mimebundle_()
"""
    assert not modules_after(script) & NOTEBOOK_CODE


def test_the_package_alone_imports_nothing_heavy():
    assert not modules_after("import autoswarm_nb") & (HEAVY | {"pydantic", "aiohttp"})


def test_a_direct_run_in_a_script_loads_only_what_it_needs(server):
    script = f"""
from autoswarm_nb import AutoSwarmBuilder
AutoSwarmBuilder(model_name={server.model!r}, additional_llm_args={server.args!r}).run("x", execute=True)
"""
    assert not modules_after(script) & HEAVY
    assert server.usage.calls == 3


def test_both_faces_export_the_same_names():
    assert autoswarm_nb.__all__ == [*core.__all__, "review"]
    for name in core.__all__:
        assert getattr(autoswarm_nb, name) is getattr(core, name)
