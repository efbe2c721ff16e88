"""An adapter for a made-up coding program, `parrot`, which reads its prompt on stdin and prints JSON lines."""

from collections.abc import Iterator
from typing import Annotated, Any

from msgspec import Meta, Struct

from headcount.runtimes.bridge import reports
from headcount.runtimes.coding.adapter import CodingAdapter, Command, Job, flags
from headcount.runtimes.coding.config import CodingConfig
from headcount.runtimes.contract import Capabilities, PathText
from headcount.runtimes.stream import StreamTranscript


class ParrotConfig(CodingConfig, kw_only=True):
    command: Annotated[PathText, Meta(description="Parrot's program: a name on PATH, or a path.")] = "parrot"
    loud: Annotated[bool, Meta(description="Answer in capitals.")] = False


class Opened(Struct, tag="opened"):
    session: str


class Answered(Struct, tag="answered"):
    text: str
    tokens: int


class ParrotTranscript(StreamTranscript):
    line_type = Opened | Answered

    def translate(self, line: Any) -> Iterator[reports.Report]:
        match line:
            case Opened(session):
                yield reports.Session(session)
            case Answered(text, tokens):
                yield reports.Usage(key="answer", provider="parrot", model="grey", input=tokens)
                yield reports.Text(text)
                yield reports.Result()


class ParrotAdapter(CodingAdapter[ParrotConfig]):
    name = "parrot"
    label = "Parrot"
    capabilities = Capabilities(resumes_sessions=True, reports_usage=True, coding=True, takes_skills=True)
    config_type = ParrotConfig
    transcript_type = ParrotTranscript
    instructions_in_prompt = skills_in_prompt = True

    def command(self, job: Job[ParrotConfig]) -> Command:
        arguments = [*flags({"--loud": job.config.loud}), *job.config.extra_args]
        resuming = [*arguments, *flags({"--resume": job.session and job.session.id})]
        return Command(arguments, resuming, opened='"opened"')
