async def populate(world):
    company = world.company
    folder = company.folder / "example skills" / company.id
    folder.mkdir(parents=True)
    (folder / "SKILL.md").write_text("---\nname: imported\ndescription: Forge anvils.\n---\n")
    world.ids["skillId"] = (await company.board.post(f"{company.path}/skills", name="Forging"))["id"]
    world.bodies |= {
        "NewSkill": lambda number: {"name": f"Skill {number}"},
        "SkillSource": {"source": str(folder)},
        "FileChanges": lambda number: {"files": [{"path": f"notes/{number}.md", "content": "Hello"}]},
        "SkillSync": {"mode": "add", "desiredSkills": ["forging"]},
    }
