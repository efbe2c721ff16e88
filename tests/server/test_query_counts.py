from headcount.base.database import Reader

PATHS = [
    "/issues/{issueId}",
    "/issues/ACM-1/comments",
    "/companies/{companyId}/issues?status=todo,in_progress&assigneeAgentId=me",
    "/agents/me",
    "/agents/me/inbox-lite",
    "/companies/{companyId}/agents",
    "/companies/{companyId}/org",
    "/companies/{companyId}/heartbeat-runs",
    "/heartbeat-runs/{runId}",
    "/companies/{companyId}/activity",
]


async def test_a_common_read_takes_two_queries_with_its_authentication(world, monkeypatch):
    await world.company.engine_has_looked()
    queries = []

    def counted(method):
        def run(self, sql, *args):
            # The engine's own queries are made as the system, outside any company, and look up no token.
            if self.actor.agent_id or "token_hash = $1" in sql:
                queries.append(sql)
            return method(self, sql, *args)

        return run

    for name in ("rows", "row", "value"):
        monkeypatch.setattr(Reader, name, counted(getattr(Reader, name)))
    counts = {}
    for path in PATHS:
        queries.clear()
        await world.run.api.get(path.format(**world.ids))
        counts[path] = len(queries)
    assert counts == dict.fromkeys(PATHS, 2)
