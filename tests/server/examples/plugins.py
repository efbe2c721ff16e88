from tests.support.plugins import install, write_plugin

# It lacks a required setting, so no process changes anything behind a test's back.
MANIFEST = """
events = ["goal.created"]
jobs.tick.cron = "0 0 1 1 *"
settings = {missing = {required = true}, colour = {}}
"""
GRANT = ["events", "jobs"]


async def populate(world):
    company = world.company
    plugin = await install(company, "", MANIFEST, capabilities=GRANT)
    spare = await install(company, "", MANIFEST, capabilities=GRANT, name="spare")
    await company.goal("For the plugin")

    def new(number):
        folder = write_plugin(company.folder, "", MANIFEST, capabilities=GRANT, name=f"new-{number}")
        return {"source": str(folder), "grant": GRANT}

    record = await plugin.record()
    world.ids |= {"pluginId": plugin.id, "jobName": "tick"}
    world.other_ids |= {"DELETE /plugins/{pluginId}": {"pluginId": spare.id}}
    world.bodies |= {
        "PluginSource": {"source": record["source"]},
        "NewPlugin": new,
        "PluginPatch": {"settings": {"colour": "red"}},
        "SkippedEvent": {"seq": record["nextEvent"]["seq"]},
    }
