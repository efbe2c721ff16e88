class Routine:
    def __init__(self, company, record):
        self.board = company.board
        self.record = record
        self.id = record["id"]
        self.path = f"/routines/{self.id}"

    @classmethod
    async def create(cls, company, title, *, by=None, **fields):
        return cls(company, await (by or company.board).post(f"{company.path}/routines", title=title, **fields))

    async def schedule(self, cron, **fields):
        return await self.board.post(f"{self.path}/triggers", kind="schedule", cronExpression=cron, **fields)

    async def webhook(self, mode, **fields):
        return await self.board.post(f"{self.path}/triggers", kind="webhook", signingMode=mode, **fields)

    async def run(self, **fields):
        return await self.board.post(f"{self.path}/run", **fields)

    async def change(self, **fields):
        return await self.board.patch(self.path, **fields)

    async def firings(self):
        """Oldest first."""
        return (await self.board.get(f"{self.path}/runs", limit=200))[::-1]

    async def statuses(self):
        return [firing["status"] for firing in await self.firings()]

    async def issue_of(self, firing):
        return await self.board.get(f"/issues/{firing['linkedIssueId']}")
