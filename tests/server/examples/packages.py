from tests.support.packages import inline, take_in


async def populate(world):
    company = world.company
    await take_in(company.board, {"agents/imported/AGENTS.md": "Work."}, company)
    package = {"source": inline({"COMPANY.md": "---\nname: Imported\n---\n"})}
    world.bodies |= {
        "PreviewRequest": package,
        "ImportRequest": package,
        "SetUpChoices": {"defaults": {"adapterType": "external", "budgetMonthlyCents": 0}},
    }
