"""Reading the library: the built-in skill, then the company's own."""

from base64 import b64encode
from pathlib import PurePosixPath
from uuid import UUID

from headcount.base.database import Reader
from headcount.base.errors import NotFound
from headcount.base.http.shapes import Page
from headcount.domain.skills import built_in, store
from headcount.domain.skills.files import Files, shown
from headcount.domain.skills.model import Encoding, Skill, SkillDetail, SkillFile, is_markdown, kind_of

_LANGUAGES = {"md": "markdown", "py": "python", "js": "javascript", "ts": "typescript", "sh": "bash", "yml": "yaml"}


async def list_all(db: Reader, page: Page) -> list[Skill]:
    if page.offset:
        return await store.list_all(db, page.limit, page.offset - 1)
    ours = await built_in.skill(db.company_id)
    listed = Skill(**{name: getattr(ours, name) for name in Skill.__struct_fields__})
    return [listed, *await store.list_all(db, page.limit - 1, 0)]


async def get(db: Reader, skill_id: UUID) -> SkillDetail:
    if skill_id == built_in.id_in(db.company_id):
        return await built_in.skill(db.company_id)
    return await store.get(db, skill_id)


async def get_file(db: Reader, skill_id: UUID, path: str) -> SkillFile:
    is_ours = skill_id == built_in.id_in(db.company_id)
    files: Files = (await built_in.bundle()).files if is_ours else await store.files_of(db, skill_id, path)
    if not (file := files.get(path)):
        raise NotFound(f"There is no file {shown(path)} in {(await get(db, skill_id)).name}.")
    content, encoding = _encoded(file.content)
    extension = PurePosixPath(path).suffix.lower().removeprefix(".")
    return SkillFile(
        skill_id=skill_id,
        path=path,
        kind=kind_of(path, file.executable),
        content=content,
        encoding=encoding,
        language=_LANGUAGES.get(extension, extension or None) if encoding == "utf8" else None,
        markdown=is_markdown(path),
        editable=not is_ours and encoding == "utf8",
        executable=file.executable,
        digest=file.digest,
    )


def _encoded(content: bytes) -> tuple[str, Encoding]:
    try:
        if b"\0" not in content:
            return content.decode(), "utf8"
    except UnicodeDecodeError:
        pass
    return b64encode(content).decode(), "base64"
