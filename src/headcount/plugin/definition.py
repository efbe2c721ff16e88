from collections.abc import Callable
from typing import Any, Generic, overload

from headcount.plugin.host import Host, SettingsT
from headcount.plugin.run import Run
from headcount.plugin.shapes import Event, ToolCall

EventHandler = Callable[[Host[SettingsT], Event], None]
JobHandler = Callable[[Host[SettingsT]], None]
ToolHandler = Callable[[Host[SettingsT], ToolCall], object]
RunHandler = Callable[[Run[SettingsT]], str | None]


class Plugin(Generic[SettingsT]):
    """A plugin's package has one of these, called `plugin`, with a plain function for all that its manifest declares.

    `settings` is a dataclass or a msgspec Struct with a field for each setting. Without it they are a dict.
    """

    @overload
    def __init__(self: "Plugin[dict[str, Any]]") -> None: ...

    @overload
    def __init__(self, settings: type[SettingsT]) -> None: ...

    def __init__(self, settings: Any = dict) -> None:
        self.settings_type: type[SettingsT] = settings
        self.event_handler: EventHandler[SettingsT] | None = None
        self.jobs: dict[str, JobHandler[SettingsT]] = {}
        self.tools: dict[str, ToolHandler[SettingsT]] = {}
        self.run_handler: RunHandler[SettingsT] | None = None

    def on_event(self, handler: EventHandler[SettingsT]) -> EventHandler[SettingsT]:
        """Events come one at a time and in order. One comes again until this returns, and now and then even so."""
        if self.event_handler:
            raise TypeError("A plugin has one handler for all its events, which keeps them in order.")
        self.event_handler = handler
        return handler

    def job(self, handler: JobHandler[SettingsT]) -> JobHandler[SettingsT]:
        """The job of the function's name. It never runs alongside an event or another job."""
        self.jobs[handler.__name__] = handler
        return handler

    def tool(self, handler: ToolHandler[SettingsT]) -> ToolHandler[SettingsT]:
        """The tool of the function's name. It gives text, or what encodes as JSON. Each call has its own thread."""
        self.tools[handler.__name__] = handler
        return handler

    def adapter(self, handler: RunHandler[SettingsT]) -> RunHandler[SettingsT]:
        """It gives the run's last word. To fail the run, raise."""
        self.run_handler = handler
        return handler
