from base64 import b64decode
from dataclasses import dataclass
from typing import Annotated, Literal, TypedDict
from uuid import UUID

from msgspec import UNSET, Meta, UnsetType

from headcount.base.http.shapes import NOT_BLANK, Create, Input, Label, Name, Reply, Timestamp
from headcount.domain.skills.bundles import MAX_DESCRIPTION_CHARS
from headcount.domain.skills.files import ENTRY, MAX_FILES, MAX_PATH_BYTES

MAX_SKILLS_PER_COMPANY = 2000
MAX_SKILLS_PER_AGENT = 100

SourceType = Literal["built_in", "app", "upload", "local_path", "git"]
FileKind = Literal["skill", "markdown", "reference", "script", "asset", "other"]
Encoding = Literal["utf8", "base64"]
FilePath = Annotated[str, Meta(min_length=1, max_length=MAX_PATH_BYTES)]
# Each is a skill's id, key or slug.
SkillNames = Annotated[list[Label], Meta(max_length=MAX_SKILLS_PER_AGENT + 1)]

_FOLDER_KINDS: dict[str, FileKind] = {"scripts": "script", "references": "reference", "assets": "asset"}


def kind_of(path: str, executable: bool) -> FileKind:
    if path == ENTRY:
        return "skill"
    if executable:
        return "script"
    return _FOLDER_KINDS.get(path.partition("/")[0]) or ("markdown" if is_markdown(path) else "other")


def is_markdown(path: str) -> bool:
    return path.lower().endswith((".md", ".markdown"))


def key_of(company_id: UUID, slug: str) -> str:
    return f"company/{company_id}/{slug}"


@dataclass(frozen=True)
class Source:
    type: SourceType
    # A git address, or a folder on the server.
    locator: str | None = None
    ref: str | None = None
    # The subfolder that was read.
    path: str = ""
    commit: str | None = None


class FileEntry(TypedDict):
    path: str
    kind: FileKind
    size: int
    executable: bool


class AgentName(TypedDict):
    id: str
    name: str


class Skill(Reply, kw_only=True):
    id: UUID
    company_id: UUID
    key: str = ""
    slug: str
    name: str
    description: str
    source_type: SourceType
    source_locator: str | None = None
    source_ref: str | None = None
    # The skill's folder within its source.
    source_path: str | None = None
    source_commit: str | None = None
    # It differs from what was last imported.
    edited: bool = False
    editable: bool = True
    trust_level: Literal["markdown_only", "assets", "scripts_executables"] = "markdown_only"
    compatibility: Literal["compatible"] = "compatible"
    file_inventory: list[FileEntry]
    attached_agent_count: int = 0
    # Null for the built-in skill.
    created_at: Timestamp | None = None
    updated_at: Timestamp | None = None

    def __post_init__(self) -> None:
        self.key = key_of(self.company_id, self.slug)
        for entry in self.file_inventory:
            entry["kind"] = kind_of(entry["path"], entry["executable"])
        if any(entry["kind"] == "script" for entry in self.file_inventory):
            self.trust_level = "scripts_executables"
        elif not all(is_markdown(entry["path"]) for entry in self.file_inventory):
            self.trust_level = "assets"


class SkillDetail(Skill, kw_only=True):
    markdown: str
    # The first thousand, by name.
    used_by_agents: list[AgentName] = []


class NewSkill(Create):
    ignored = frozenset(
        {"authorName", "categories", "color", "folderId", "forkedFromSkillId", "homepageUrl", "iconUrl"}
        | {"sharingScope", "tagline"}
    )

    name: Name
    slug: Name | None = None
    description: Annotated[str, Meta(max_length=MAX_DESCRIPTION_CHARS)] | None = None
    # SKILL.md. Its front matter is added or completed.
    markdown: Annotated[str, Meta(max_length=500_000)] | None = None


class FileQuery(Input):
    path: FilePath = ENTRY


class SkillFile(Reply):
    skill_id: UUID
    path: str
    kind: FileKind
    content: str
    encoding: Encoding
    language: str | None
    markdown: bool
    editable: bool
    executable: bool
    # The SHA-256 of its bytes. An edit sends it back as `baseDigest`.
    digest: str


class FileChange(Input):
    path: FilePath
    # Null deletes the file. Its size is bounded by that of a request.
    content: str | None
    # Of the file that this change was made to, or null for a new one.
    base_digest: Label | None = None
    encoding: Encoding = "utf8"
    executable: bool | UnsetType = UNSET

    def __post_init__(self) -> None:
        self.data()

    def data(self) -> bytes:
        text = self.content or ""
        return b64decode(text, validate=True) if self.encoding == "base64" else text.encode()


class FileChanges(Input):
    files: Annotated[list[FileChange], Meta(min_length=1, max_length=MAX_FILES)]


class SkillSource(Create):
    # A git address, or the full path of a folder on the server.
    source: Annotated[str, Meta(pattern=NOT_BLANK, max_length=2000)]
    # A branch, a tag or a whole commit id.
    ref: Annotated[str, Meta(pattern=r"^\w[\w./@+-]*\Z", max_length=200)] | None = None
    # Only this subfolder.
    path: Annotated[str, Meta(max_length=MAX_PATH_BYTES)] | None = None
    # Also replace skills that were edited here, or that came from somewhere else.
    overwrite: bool = False


class UploadOptions(Input):
    overwrite: bool = False


class ImportedSkill(TypedDict):
    id: str
    slug: str
    name: str
    outcome: Literal["created", "updated", "unchanged", "kept"]
    # Why the library's version was kept.
    reason: str | None
    hasScripts: bool


class SkippedPath(TypedDict):
    path: str
    reason: str


class SkillImport(Reply):
    id: UUID
    skills: list[ImportedSkill]
    # The first 200.
    skipped: list[SkippedPath]


class AttachedSkill(Reply):
    skill_id: UUID
    key: str
    slug: str
    name: str
    description: str
    built_in: bool


class AgentSkills(Reply):
    adapter_type: str
    supported: bool
    # `ephemeral`: each run gets a copy that ends with it.
    mode: Literal["ephemeral", "unsupported"]
    desired_skills: list[str]
    # What a run gets, which for a coding runtime includes the built-in skill.
    entries: list[AttachedSkill]
    warnings: list[str]


class SkillSync(Input):
    mode: Literal["add", "remove", "replace"]
    desired_skills: SkillNames
