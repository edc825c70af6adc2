import shutil
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import gguf
import jinja2
import psutil
import pytest
import trustme

from autoswarm_nb.core import Agent, Team
from autoswarm_nb.core.models.local import download, fetch
from autoswarm_nb.core.models.local.catalog import find
from autoswarm_nb.core.models.protocol import ModelFault
from tests.support.server import MockServer

NAME = "local/135m"


def kept(hub):
    return [path for path in hub.models.parent.rglob("*") if path.suffix in (".gguf", ".safetensors", ".partial")]


def test_the_size_is_told_and_only_the_converted_file_stays_and_then_the_hub_is_left_alone(hub, capsys):
    path = fetch(NAME)
    shown = capsys.readouterr()
    assert shown.err.startswith("Downloading HuggingFaceTB/SmolLM2-135M-Instruct (269 MB)")
    assert "%" in shown.err
    assert not shown.out
    assert kept(hub) == [path]
    assert len(gguf.GGUFReader(path).tensors) == 5

    hub.requests.clear()
    assert fetch(NAME) == path
    assert not hub.requests
    assert not capsys.readouterr().err


def test_a_model_in_shards_becomes_one_file_with_its_added_tokens_and_an_undated_template(hub, published_in_shards):
    hub.files = published_in_shards
    path = fetch("local/3b")
    assert kept(hub) == [path]
    model = gguf.GGUFReader(path)
    field = {name.removeprefix("tokenizer."): field.contents() for name, field in model.fields.items()}
    assert len(model.tensors) == 5
    assert (field["general.architecture"], field["ggml.pre"], field["ggml.merges"]) == ("smollm3", "smaug-bpe", ["a b"])
    assert field["ggml.tokens"] == ["a", "b", "ab", "<|end|>", "<think>"]
    assert field["ggml.token_type"][2:] == [gguf.TokenType.NORMAL, gguf.TokenType.CONTROL, gguf.TokenType.USER_DEFINED]
    messages = [{"role": "system", "content": "Be brief. /think"}, {"role": "user", "content": "{{ 1 + 1 }}"}]
    assert jinja2.Template(field["chat_template"]).render(messages=messages, add_generation_prompt=True) == (
        "<|im_start|>system\n## Metadata\n\nReasoning Mode: /no_think\n\n## Custom Instructions\n\nBe brief. /think\n\n"
        "<|im_start|>user\n{{ 1 + 1 }}<|im_end|>\n<|im_start|>assistant\n<think>\n\n</think>\n"
    )


def test_two_processes_download_once(hub):
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(fetch, [NAME, NAME])
    assert kept(hub) == [first] == [second]
    assert hub.requests.count(("GET", "model.safetensors")) == 1


def test_a_killed_download_leaves_no_model_and_the_next_one_clears_up(hub):
    hub.go_on.clear()
    with ThreadPoolExecutor() as pool:
        fetching = pool.submit(fetch, NAME)
        assert hub.sending.wait(120)
        next(child for child in psutil.Process().children() if download.__name__ in child.cmdline()).kill()
        with pytest.raises(ModelFault, match="Try again"):
            fetching.result()
    assert not find(NAME).path.exists()
    hub.go_on.set()
    path = fetch(NAME)
    assert kept(hub) == [path]


def test_cancelling_a_run_ends_its_download(hub):
    hub.go_on.clear()
    run = Team([Agent(model_name=NAME)]).start("Hello")
    assert hub.sending.wait(120)
    assert kept(hub)
    run.cancel()
    deadline = time.monotonic() + 60
    while any(hub.models.glob("*.partial")):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert not kept(hub)


def test_broken_weights_leave_nothing_behind(hub):
    hub.files["model.safetensors"] = hub.files["model.safetensors"][:-100]
    with pytest.raises(ModelFault, match="Could not fetch") as caught:
        fetch(NAME)
    assert caught.value.systemic
    assert not kept(hub)


def test_a_full_disk_is_found_before_downloading(hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=300e6))
    monkeypatch.setattr(download.hub, "try_to_load_from_cache", lambda *args, **kwargs: None)
    with pytest.raises(OSError, match=r"needs 414 MB of disk space.*has 300 MB"):
        download.install(find(NAME))
    assert not kept(hub)


def test_offline_without_the_file_says_where_to_put_it(hub, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(ModelFault, match=r"cannot be reached.*copy SmolLM2-135M.*gguf"):
        fetch(NAME)


def test_a_hub_file_is_kept_as_it_is_and_a_wrong_name_is_explained(hub):
    hub.files["chat.gguf"] = b"GGUF weights"
    assert fetch("local/owner/repo/chat.gguf").read_bytes() == b"GGUF weights"
    with pytest.raises(ModelFault, match=r"404 for caht\.gguf in owner/repo"):
        fetch("local/owner/repo/caht.gguf")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ModelFault, match=r"no model file at .*gone\.gguf"):
        fetch(f"local/{tmp_path}/gone.gguf")


def test_a_certificate_that_is_not_trusted_is_named_as_the_cause(hub, monkeypatch, tmp_path):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(tls)
    monkeypatch.setattr(time, "sleep", lambda seconds: None)  # between the hub's retries
    with MockServer(tls=tls) as server, pytest.raises(OSError, match="connection") as caught:
        download.hub.hf_hub_download("a/b", "c", endpoint=f"https://127.0.0.1:{server.port}", local_dir=tmp_path)
    assert "(unable to get local issuer certificate). If it is your company's" in download._explain(
        caught.value, find(NAME)
    )
