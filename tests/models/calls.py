"""Calls a model through the same wrappers as a run does."""

from autoswarm_nb.core.base import loop
from autoswarm_nb.core.models import routes
from autoswarm_nb.core.models.protocol import Request
from autoswarm_nb.core.models.wrappers.stack import model_stack
from tests.support.providers import AnthropicServer, GeminiServer, ResponsesServer
from tests.support.server import MockServer


class ThroughLitellm(MockServer):
    @property
    def args(self):
        return {**super().args, "transport": "litellm"}


OPENAI_SERVERS = {"direct": MockServer, "litellm": ThroughLitellm}
SERVERS = {**OPENAI_SERVERS, "anthropic": AnthropicServer, "gemini": GeminiServer, "responses": ResponsesServer}


def request(prompt="Hello", **fields):
    return Request(**{"messages": [{"role": "user", "content": prompt}], "max_tokens": 500, **fields})


def stack(server, *, model=None, store=None, **llm_args):
    route = routes.resolve(model or server.model, {**server.args, **llm_args})
    return model_stack(route, store)


def run(work):
    return loop.wait(loop.submit(work))


def ask(server, asked=None, on_text=None, **options):
    return run(stack(server, **options).complete(asked or request(), on_text))


def in_turn(*replies):
    """Each reply once, and then the last for ever."""
    return lambda received: replies[min(received.number, len(replies) - 1)]
