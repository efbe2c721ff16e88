import random
from uuid import UUID

import pytest

from headcount.base.migrate import bundled_migrations
from headcount.domain.artefacts import search_store
from headcount.domain.issues import index_store


async def found(company, q, **options):
    hits = await company.board.get(f"{company.path}/search", q=q, **options)
    return [(hit["issue"]["identifier"], hit["kind"]) for hit in hits]


async def listed(company, q, **filters):
    return sorted(issue["issueNumber"] for issue in await company.board.get(f"{company.path}/issues", q=q, **filters))


def marked(hit):
    return [hit["snippet"][start:end] for start, end in hit["highlights"]]


async def test_words_are_found_in_any_script_whatever_their_case_and_accents(acme, rival):
    cases = {
        "Crème Brûlée für die STRASSE": ["creme brulee", "CRÈME", "straße", "bru", "fu\u0308r"],
        "Łódź, Ørsted, İstanbul": ["lodz", "orsted", "istanbul"],
        "Ёлка и ΟΔΟΣ": ["елка", "οδός"],
        "修复数据库连接池的问题": ["数据库", "连接池", "库", "题", "修复 问题"],
        "東京都のサーバーをAPIで再起動": ["東京都", "サーバー", "ｻｰﾊﾞｰ", "api", "起動"],
        "東京と京都": ["と京都"],
        "데이터베이스를 백업합니다": ["데이터베이스", "백업", "베"],
        "แก้ไขฐานข้อมูลวันนี้": ["ฐานข้อมูล"],
        "हिन्दी में खोज": ["हिन्दी"],
        "مُحَمَّد שָׁלוֹם": ["محمد", "שלום"],
        "call parse_config() in a/b.py 🚀": ["parse_config", "config", "b.py", "🚀"],
    }
    for text in cases:
        await acme.issue("Task", description=text)
        await rival.issue("Task", description=text)
    for number, queries in enumerate(cases.values(), start=1):
        for q in queries:
            assert (await found(acme, q), await listed(acme, q)) == ([(f"ACM-{number}", "issue")], [number]), q
    for q in ("库数", "サーハー", "creme lodz", "%", "' & !", "\\"):
        assert (await found(acme, q), await listed(acme, q)) == ([], []), q
    for q, shown in {"strasse creme": ["Crème", "STRASSE"], "连接池": ["连接池"], "api": ["API"]}.items():
        assert marked((await acme.board.get(f"{acme.path}/search", q=q))[0]) == shown


async def test_titles_come_first_and_the_index_follows_every_change(acme, board):
    titled = await acme.issue("Invoice totals", description="They use Stripe")
    await acme.issue("Invoices by mail")
    other = await acme.issue("Other", description="One invoice is wrong")
    comment = await acme.comment(other, "Filler. " * 300 + "See the INVOICE from May, and ACM-1")
    path = "/issues/ACM-2/documents/notes"
    document = await board.put(path, title="Notes", body="An invoice has lines")

    assert await found(acme, "invoice") == [
        *[("ACM-1", "issue"), ("ACM-2", "issue"), ("ACM-2", "document"), ("ACM-3", "issue"), ("ACM-3", "comment")]
    ]
    assert await found(acme, "invoice", limit=1, offset=2) == [("ACM-2", "document")]
    (hit,) = await board.get(f"{acme.path}/search", q="invoice", kind="comment")
    assert (hit["id"], marked(hit), hit["snippet"][0]) == (comment["id"], ["INVOICE"], "…")
    assert await found(acme, "acm-1") == [("ACM-1", "issue"), ("ACM-3", "comment")]
    assert [await listed(acme, q) for q in ("stripe totals", "may", "lines", "ACM-")] == [[1], [3], [2], [1, 2, 3]]

    await acme.update(titled, title="Totals")
    await board.delete(f"/issues/ACM-3/comments/{comment['id']}")
    await board.put(path, body="A receipt", baseRevisionId=document["latestRevisionId"])
    await acme.update(other, hiddenAt="2030-01-01T00:00:00Z")
    assert (await found(acme, "invoice"), await found(acme, "receipt")) == (
        [("ACM-2", "issue")],
        [("ACM-2", "document")],
    )
    await board.delete(path)
    assert await found(acme, "receipt") == await listed(acme, "may", includeHidden=True) == []


async def test_the_longest_text_is_found_to_its_end_and_across_its_cuts(acme, board):
    issue = await acme.issue()
    noise = "".join(map(chr, random.Random(1).choices(range(0x20000, 0x2A000), k=130_000)))
    cut = index_store.PART_CHARS - 2
    await board.put(
        f"/issues/{issue['id']}/documents/long", body=f"{noise[:cut]}跨越边界{noise[cut:]} {'x' * 9000} finale"
    )
    for q in ("跨越边界", "finale", "x" * 200):
        assert await found(acme, q) == [("ACM-1", "document")]


async def test_a_common_word_still_finds_an_old_title_and_every_issue(acme, monkeypatch):
    for module, name in ((search_store, "NEWEST"), (search_store, "ENOUGH"), (index_store, "FEW_MATCHES")):
        monkeypatch.setattr(module, name, 3)
    await acme.issue("Anvil", priority="high")
    for _ in range(5):
        await acme.issue(description="anvil")
    await acme.issue("Hammer")
    assert [name for name, _ in await found(acme, "anvil")][:3] == ["ACM-1", "ACM-6", "ACM-5"]
    assert (await listed(acme, "anvil"), await listed(acme, "anvil", priority="high")) == ([1, 2, 3, 4, 5, 6], [1])


@pytest.mark.parametrize("tries", [1, 40])
async def test_a_page_for_a_common_word_is_right_however_far_down_the_list_its_issues_are(acme, monkeypatch, tries):
    monkeypatch.setattr(index_store, "TRIES_PER_MATCH", tries)
    for title in ("Anvil", "Anvil", "Hammer", "Anvil", "Hammer", "Anvil", "Anvil"):
        await acme.issue(title)
    for offset, numbers in enumerate(([7, 6], [6, 4], [4, 2], [2, 1], [1], [])):
        page = await acme.board.get(f"{acme.path}/issues", q="anvil", sortField="created", limit=2, offset=offset)
        assert [issue["issueNumber"] for issue in page] == numbers


async def test_the_migration_indexes_what_was_already_written(acme, server):
    await acme.comment(await acme.issue("Crème anvils"), "Forged in May")
    sql = next(each.sql for each in bundled_migrations() if "artefacts" in each.name)
    async with server.database.transaction(UUID(acme.id)) as tx:
        await tx.execute("DELETE FROM search_entries;" + sql[sql.index("INSERT INTO search_entries") :])
    assert [await listed(acme, q) for q in ("creme", "forged", "acm-1", "hammer")] == [[1], [1], [1], []]
