"""Before a replace, compares a package with the export that the company would give now."""

from headcount.domain.skills.files import File
from headcount.integrations.portability import reader, writer
from headcount.integrations.portability.contents import Contents
from headcount.integrations.portability.held import flattened
from headcount.integrations.portability.whole_package import Package


def compare(package: Package, exported: dict[str, File]) -> None:
    """So that what is the same is left running, and what was deleted from a file is deleted here."""
    present = reader.read(Contents(exported), {})
    for kind in ("agent", "project", "routine", "goal", "skill"):
        wanted, there = getattr(package, f"{kind}s"), getattr(present, f"{kind}s")
        if (others := [slug for slug in there if slug not in wanted]) and package.slug == present.slug:
            package.warnings.append(f"The package has no {kind} {', '.join(others[:20])}. An import removes none.")
        for slug in wanted.keys() & there.keys() if kind != "skill" else ():
            if writer.stated(wanted[slug]) == writer.stated(there[slug]):
                package.unchanged.add((kind, slug))
            elif kind == "agent" and wanted[slug].adapter.type == there[slug].adapter.type:
                new, old = ({*each.adapter.config, *flattened(each.inputs)} for each in (wanted[slug], there[slug]))
                package.removed_settings[slug] = old - new
            elif kind != "goal" and (gone := flattened(there[slug].inputs).keys() - flattened(wanted[slug].inputs)):
                package.warnings.append(f"The {kind} {slug} keeps {', '.join(sorted(gone))}, which the package lacks.")
