import json

from hypothesis import given, settings
from hypothesis import strategies as st

from headcount.base.database import Reader
from headcount.domain.secrets.hidden import mask_stream, mask_text
from headcount.runtimes.supervisor.masking import ByteMasker
from tests.support.secrets import store_secret

VALUE = 'made-up "välue"'


async def test_text_is_masked_wherever_it_is_in_a_body_but_ids_and_enums_are_not(acme, rival, board):
    goal = await acme.goal()
    for number, value in enumerate((VALUE, "critical", goal["id"][:8])):
        await store_secret(acme, f"Secret {number}", value)

    issue = await acme.issue(f"critical: {VALUE}", priority="critical", goalId=goal["id"])
    assert (issue["title"], issue["priority"], issue["goalId"]) == ("[redacted]: [redacted]", "critical", goal["id"])
    agent = await acme.agent("Ada")
    escaped = json.dumps({"metadata": {VALUE: [{"deep": VALUE}], "goal": goal["id"]}}, ensure_ascii=True)
    response = await board.send("PATCH", agent.path, content=escaped)
    assert response.json()["metadata"] == {"[redacted]": [{"deep": "[redacted]"}], "goal": goal["id"]}
    assert "[redacted]" in response.headers["Headcount-Warning"]
    assert "made-up" not in str(await board.patch(agent.path, expect=400, **{VALUE: 1}))
    refusal = await board.patch(agent.path, adapterConfig={"env": {"URL": f"db://{VALUE}@host"}}, expect=422)
    assert "adapterConfig.env.URL holds a stored secret" in refusal["error"]
    # Or one company could test guesses at another's secrets.
    assert (await rival.issue(VALUE))["title"] == VALUE
    await board.post("/instance/secrets", name="Shared", value="made-up-shared")
    assert (await rival.issue("made-up-shared"))["title"] == "[redacted]"
    assert (await board.post("/companies", name="New", description="made-up-shared"))["description"] == "[redacted]"


async def test_masking_costs_a_query_only_after_a_secret_has_changed(acme, rival, monkeypatch):
    await store_secret(acme, "Token", VALUE)
    loads, rows = [], Reader.rows

    def counted(self, sql, *args):
        loads.extend([sql] * ("secret_versions" in sql))
        return rows(self, sql, *args)

    monkeypatch.setattr(Reader, "rows", counted)
    await rival.goal()
    assert loads == []
    for _ in range(3):
        await acme.goal()
    assert len(loads) == 1


@settings(deadline=None, max_examples=50)
@given(st.lists(st.sampled_from([VALUE.encode(), b"made-up", b"\xff\0", b"\xc3"])), st.integers(1, 9))
def test_bytes_are_masked_in_chunks_of_any_size_and_are_otherwise_unchanged(pieces, size):
    data, masker = b"".join(pieces), ByteMasker([VALUE])
    shown = b"".join(masker.feed(data[start : start + size]) for start in range(0, len(data), size))
    assert shown + masker.feed(b"", last=True) == data.replace(VALUE.encode(), b"[redacted]")


async def test_a_value_of_several_lines_is_masked_in_a_diff_and_without_its_final_line_break():
    lines = ["made-up-line-one-of-a-key", "made-up-line-two-of-a-key"]
    hidden = ["\n".join(["-----BEGIN MADE-UP KEY-----", *lines]), "one-liner\n"]

    async def chunks():
        yield f"+{lines[0]}\n+{lines[1][:9]}".encode()
        yield f"{lines[1][9:]}\nmade-up".encode()

    assert b"".join([chunk async for chunk in mask_stream(chunks(), hidden)]) == b"+[redacted]\n+[redacted]\nmade-up"
    assert mask_text("-----BEGIN MADE-UP KEY----- one-liner.", hidden) == "-----BEGIN MADE-UP KEY----- [redacted]."
