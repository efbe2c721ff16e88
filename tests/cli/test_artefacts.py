from headcount.domain.files import multipart


async def test_an_attachment_s_name_never_chooses_where_it_is_saved(cli, acme, board, tmp_path, monkeypatch):
    issue = await acme.issue()
    (here := tmp_path / "down" / "loads").mkdir(parents=True)
    monkeypatch.chdir(here)
    saved_as = {"../../up.txt": "up.txt", "/etc/x": "etc_x", ".profile": "profile", "..": "file", 'a\n"b"': 'a_"b"'}
    for name in [*saved_as, "長" * 250 + ".txt"]:
        attachment = await board.attach(issue, name, name.encode())
        saved = (await cli.json("attachment", "get", 1, attachment["id"]))["savedAs"]
        assert (saved, (here / saved).read_bytes()) == (saved_as.get(name, saved), name.encode())
    assert (len(list(here.parent.rglob("*"))), saved[-4:]) == (7, ".txt")
    assert len((await cli("attachment", "list", 1)).splitlines()) == 7
    assert "exists already" in await cli.refused("attachment", "get", 1, ".profile")

    monkeypatch.setattr(multipart, "MAX_FILE_BYTES", 1 << 20)
    (here / "large").write_bytes(bytes(20 << 20))
    assert "the limit is" in await cli.refused("attachment", "add", 1, "large")


async def test_a_document_is_not_saved_over_a_revision_that_was_not_seen(cli, acme):
    await acme.issue()
    await cli("document", "save", 1, "plan", "-", "--title", "Plan", stdin="One\r\n")
    await cli("document", "save", 1, "plan", "Two", "--base", 1)
    for stale in ([], ["--base", 1]):
        assert "is at revision 2" in await cli.refused("document", "save", 1, "plan", "Mine", *stale)
    assert (await cli.json("document", "save", 1, "plan", "Mine", "--force"))["title"] == "Plan"
    assert await cli("document", "show", 1, "plan", "-r", 1) == "One\n"
    assert "lowercase" in await cli.refused("document", "delete", 1, "..")
