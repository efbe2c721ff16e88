from tests.server.world import contents
from tests.support.waiting import until


async def test_two_sample_companies_each_finish_their_task_in_a_repository_of_their_own(board, settings):
    companies = [await board.post("/sample-company", expect=201) for _ in range(2)]

    async def statuses_are_done():
        tasks = [await board.get(f"/issues/{company['issuePrefix']}-1") for company in companies]
        return all(task["status"] == "done" for task in tasks)

    await until(statuses_are_done)
    assert len(list(settings.home.path.glob("demo/*/users-api/users.py"))) == 2


async def test_without_git_it_says_so_and_creates_nothing(board, server, monkeypatch, tmp_path):
    before = await contents(server)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "needs git" in (await board.post("/sample-company", expect=409))["error"]
    assert await contents(server) == before
