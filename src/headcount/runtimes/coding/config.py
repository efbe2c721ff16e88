from typing import Annotated, ClassVar

from msgspec import Meta, field

from headcount.runtimes import templates
from headcount.runtimes.contract import PathText
from headcount.runtimes.local import Argument, LocalConfig, SilenceLimit, TimeLimit

MAX_INSTRUCTIONS = 200_000

LongText = Annotated[str, Meta(max_length=MAX_INSTRUCTIONS)]


class CodingConfig(LocalConfig, kw_only=True):
    # Restrictions that we would not enforce.
    refused: ClassVar[frozenset[str]] = frozenset(
        {"filesystemScope", "filesystemExtraPaths", "filesystemSandboxCommand", "networkScope", "networkAllowlist"}
        | {"permissionMode", "nonInteractivePermissions", "acpPermissionMode", "acpNonInteractivePermissions"}
    )
    ignored: ClassVar[frozenset[str]] = frozenset(
        {"args", "workspaceStrategy", "workspaceRuntime", "paperclipSkillSync", "paperclipRuntimeSkills"}
        | {"engine", "agentCommand", "stateDir", "warmHandleIdleMs"}
        | {"acpMode", "acpAgentCommand", "acpStateDir", "acpWarmHandleIdleMs"}
        | {"instructionsBundleMode", "instructionsRootPath", "instructionsEntryFile"}
        | {"helloProbeTimeoutSec", "versionProbeTimeoutSec", "terminalResultCleanupGraceMs", "managedAiConnection"}
    )

    model: Annotated[str, Meta(max_length=200, description="By default, the program's own choice.")] = ""
    instructions: Annotated[LongText, Meta(description="Standing instructions for every run.")] = ""
    instructions_file_path: Annotated[
        PathText, Meta(description="A file of further instructions, read for each run. May be relative to `cwd`.")
    ] = ""
    prompt_template: Annotated[
        LongText, Meta(description="Added to each run's prompt. It may name facts such as {{agent.name}}.")
    ] = ""
    bootstrap_prompt_template: Annotated[
        LongText, Meta(description="Like the prompt template, but only for the first run of a session.")
    ] = ""
    extra_args: Annotated[list[Argument], Meta(max_length=200, description="Further arguments for the program.")] = (
        field(default_factory=list)
    )
    timeout_sec: TimeLimit = 4 * 3600
    silence_timeout_sec: SilenceLimit = 30 * 60

    def __post_init__(self) -> None:
        templates.check(self.prompt_template, "promptTemplate")
        templates.check(self.bootstrap_prompt_template, "bootstrapPromptTemplate")
