"""What swarms has and we do not act on: keywords that change no result, and names for which we have another way."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...base.cautions import warn
from ...base.limits import nearest


@dataclass(frozen=True)
class IdleKeywords:
    owner: str
    harmless: Collection[str]
    not_done: Mapping[str, Collection[str]]
    """Our way of doing it, and the keywords that ask for swarms' way. Switched off, they are harmless too."""
    absent: Mapping[str, Collection[str]]
    """Our way of doing it, and swarms' methods and attributes that we do not have."""

    def check(self, given: Mapping[str, Any], working: Collection[str], stacklevel: int) -> None:
        known = [*working, *self.harmless, *self._ways]
        for name, value in given.items():
            if name not in known and value is not None:
                raise TypeError(f"{self.owner} takes no keyword {name!r}. {nearest(name, known)}".strip())
        self.warn_of_ignored(given, stacklevel + 1)

    def warn_of_ignored(self, given: Mapping[str, Any], stacklevel: int) -> None:
        if ignored := [name for name, value in given.items() if name in self._ways and not _is_off(value)]:
            ways = " ".join(dict.fromkeys(self._ways[name] for name in ignored))
            warn(f"{self.owner} ignores {', '.join(ignored)}. {ways}", stacklevel=stacklevel + 1)

    def check_call(self, given: Mapping[str, Any]) -> None:
        """Refuse the further keywords of a method such as `run`, unless they are None."""
        for name, value in given.items():
            if value is not None:
                way = self._ways.get(name, f"Settings are given when the {self.owner} is made.")
                raise TypeError(f"A run of this {self.owner} takes no keyword {name!r}. {way}")

    def when_unset(self, name: str) -> None:
        """Read an attribute that was never set. A harmless keyword is None, and any other name is refused."""
        if name not in self.harmless:
            ways = self._ways | _by_name(self.absent)
            raise AttributeError(f"{self.owner} has no attribute {name!r}. {ways.get(name, '')}".strip())

    @cached_property
    def _ways(self) -> dict[str, str]:
        return _by_name(self.not_done)


def _by_name(ways: Mapping[str, Collection[str]]) -> dict[str, str]:
    return {name: way for way, names in ways.items() for name in names}


def _is_off(value: object) -> bool:
    return value is None or (isinstance(value, int | float | str | Collection) and not value)


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


_SAVING = "To keep a run, use Team([agent]).run(task).save(path); to keep its replies, give the Team a cache."
_DATA = 'Give data to a run: Team(agents).run(task, context={"name": Path(...)}).'
_MEMORY = "An agent remembers nothing: for a conversation, use run = Team([agent]).run(task), then run.ask(...)."
_TOOLS = "Pass tools=[function, MCPServer(...)]."
_MODEL = "Name the model with model_name, and give its settings in llm_args."
_PROMPT = "Say it in system_prompt."
_LOOPS = 'max_loops is the number of drafts, or "auto".'
_MARKETPLACE = "Nothing goes to or comes from swarms' marketplace: put the prompt in system_prompt."
_RETURNED = "Each run starts afresh, and returns its transcript in the form that output_type names."
_CHECKED = "The settings are checked and applied when it is made, and again for each run."

OF_AGENTS = IdleKeywords(
    "Agent",
    harmless=_names(
        "id verbose dashboard saved_state_path workspace_dir log_directory logs_to_filename state_save_file_type "
        "retry_interval loop_interval metadata tags use_cases created_at print_every_step show_tool_execution_output "
        "return_step_meta drop_params dynamic_context_window context_compression multi_modal tool_call_summary "
        "tool_retry_attempts reasoning_prompt_on prompt_caching cache_config capabilities mode custom_exit_command"
    ),
    not_done={
        _MEMORY: _names(
            "persistent_memory long_term_memory load_state_path interactive return_history messages channel transforms"
        ),
        _SAVING: _names("autosave artifacts_on"),
        "The temperature stays as given, so that a run can be replayed.": _names("dynamic_temperature_enabled"),
        _TOOLS: _names(
            "tools_list_dictionary mcp_url mcp_urls mcp_config mcp_configs mcp_api_key mcp_authorization_token "
            "mcp_oauth mcp_headers mcp_transport mcp_timeout dynamic_tools selected_tools think_tool"
        ),
        "For a typed answer, use output_schema=YourModel.": _names("tool_schema list_base_models"),
        _DATA: _names("docs docs_folder pdf_path list_of_pdf"),
        _PROMPT: _names("sop sop_list rules planning_prompt react_on safety_prompt_on plan_enabled skills_dir"),
        _LOOPS: _names(
            "dynamic_loops stopping_token stopping_condition stopping_func preset_stopping_token "
            "max_planning_attempts max_subtask_iterations max_subtask_loops"
        ),
        "To pass work on, use Team([agent], escalate=other) or the MultiAgentRouter architecture.": _names(
            "fallback_models fallback_model_name handoffs"
        ),
        _MODEL: _names("llm random_models_on thinking_tokens reasoning_enabled"),
        _MARKETPLACE: _names("marketplace_prompt_id publish_to_marketplace"),
        "Loop over agent.run_stream(task).": _names("streaming_callback"),
        "Clean what run returns.": _names("output_cleaner"),
    },
    absent={
        _MEMORY: _names("short_memory short_memory_init add_memory"),
        "Use to_dict(), or Team([agent]).save(path) and Team.load(path).": _names(
            "save load save_to_yaml to_json to_yaml to_toml model_dump_json model_dump_yaml get_saveable_state "
            "get_preserved_instances workspace print_dashboard showcase_config"
        ),
        "Read or set agent.tools, a list of functions and MCPServers.": _names(
            "list_tools add_tool add_tools remove_tool remove_tools tool_manager tool_struct tool_loader mcp_manager "
            "mcp_enabled"
        ),
        "Set the attribute itself, which the next run uses.": _names(
            "update_system_prompt update_max_loops update_loop_interval dynamic_temperature"
        ),
        _MODEL: _names("llm_manager llm_handling llm_api_key get_llm_parameters check_model_supports_utilities"),
        "Use run, run_stream or talk_to.": _names(
            "call_llm receive_message send_agent_message talk_to_multiple_agents stream_response"
        ),
        "Use SwarmRouter(agents=[agent]).concurrent_run(tasks).": _names("run_concurrent_tasks"),
        "Use Team([agent]).estimate(task).": _names("input_tokens"),
        "Use print_on and output_type.": _names("pretty_print list_output_types"),
        _PROMPT: _names("plan skills skills_metadata handle_skills load_skills_metadata load_full_skill"),
        _LOOPS: _names("autonomous_loop"),
        _MARKETPLACE: _names("marketplace handle_publish_to_marketplace"),
        _CHECKED: _names("reliability_check setup_config check_if_no_prompt_then_autogenerate"),
    },
)

OF_ROUTERS = IdleKeywords(
    "SwarmRouter",
    harmless=_names(
        "id verbose telemetry_enabled autosave_use_timestamp return_entire_history heavy_swarm_swarm_show_output"
    ),
    not_done={
        _SAVING: _names("autosave"),
        _DATA: _names("documents shared_memory_system"),
        _RETURNED: _names("conversation"),
        'Use output_type="json".': _names("return_json"),
        "Use Agent(auto_generate_prompt=True).": _names("auto_generate_prompts"),
        "Give each Agent its own settings.": _names("agents_config load_agents_from_csv csv_file_path"),
        'Add an Agent(role="director") with those settings to the agents.': _names("director_settings"),
        "Whoever hands out work is told the roster already.": _names("list_all_agents"),
        "CouncilAsAJudge scores with your own agents, so set their model_name.": _names("council_judge_model_name"),
        "To choose who speaks or how replies are merged, write an architecture with register_architecture.": _names(
            "speaker_fn speaker_function aggregation_strategy"
        ),
    },
    absent={
        _RETURNED: _names("fetch_message_history_as_string list_agents_to_eachother"),
        _CHECKED: _names("reliability_check setup"),
        "Read its attributes, or use Team(router.agents, router.swarm_type).save(path).": _names("to_dict"),
    },
)
