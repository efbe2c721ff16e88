"""The skill that teaches Headcount itself. It ships with the server, so the library shows it and cannot change it."""

import asyncio
from functools import cache
from uuid import UUID, uuid5

from headcount.domain.skills import folders
from headcount.domain.skills.bundles import BUILT_IN, Bundle, bundle_of
from headcount.domain.skills.files import ENTRY
from headcount.domain.skills.model import FileEntry, SkillDetail
from headcount.runtimes.coding.teaching import BUILT_IN_SKILLS


def id_in(company_id: UUID) -> UUID:
    return uuid5(company_id, BUILT_IN)


async def bundle() -> Bundle:
    return _read() if _read.cache_info().currsize else await asyncio.to_thread(_read)


async def skill(company_id: UUID) -> SkillDetail:
    ours = await bundle()
    return SkillDetail(
        id=id_in(company_id),
        company_id=company_id,
        slug=ours.slug,
        name=ours.name,
        description=ours.description,
        source_type="built_in",
        editable=False,
        file_inventory=[
            FileEntry(path=path, kind="other", size=len(file.content), executable=False)
            for path, file in ours.files.items()
        ],
        markdown=ours.files[ENTRY].content.decode(),
    )


@cache
def _read() -> Bundle:
    return bundle_of(folders.read(BUILT_IN_SKILLS / BUILT_IN).files, BUILT_IN)
