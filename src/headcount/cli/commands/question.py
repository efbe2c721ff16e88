from collections.abc import Iterator
from typing import Annotated

from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.client.matching import short_id
from headcount.cli.command import Commands
from headcount.cli.failure import Failure
from headcount.cli.inputs import argument, given, long_text, option
from headcount.cli.output.printer import Columns
from headcount.cli.output.words import moment
from headcount.cli.session import Session

app = Commands("question", "Answer what agents ask of a person.")

OnIssue = Annotated[str, argument("ISSUE", "The issue that it was asked on.")]
Which = Annotated[str | None, option("ID", "Which question, if the issue has several open.", "--id")]
Why = Annotated[str | None, option("TEXT", "The reason, or - for stdin.", "--reason", "-m")]
Picks = Annotated[list[str] | None, argument("[OPTION]...", "By number, as `question show` gives it, or by label.")]


@app.add("list")
def list_questions(cli: Session, issue: OnIssue, limit: inputs.Limit = 50, offset: inputs.Offset = 0) -> list[Json]:
    """List an issue's questions and their answers. `headcount inbox` has the open ones of all issues."""
    questions = cli.page(_path(cli, issue), limit, offset)
    columns: Columns = {
        "ID": lambda each: short_id(each["id"]),
        "FROM": lambda each: each["askerName"],
        "QUESTION": lambda each: each["headline"],
        "ANSWER": lambda each: each["answer"] or "open",
    }
    cli.out.table(columns, questions, empty="Nobody has asked anything on it.")
    return questions


@app.add("show")
def show(cli: Session, issue: OnIssue, which: Which = None) -> Json:
    """Show a question, with its options numbered."""
    question = _find(cli, issue, which)
    payload, target = question["payload"], question["payload"].get("target")
    cli.out.title(question["headline"])
    cli.out.facts(
        {
            "Asked by": f"{question['askerName']}, {moment(question['createdAt'])}",
            "About": target and " ".join(filter(None, (target["label"] or target["key"], target["href"]))),
            "Answer": question["answer"],
        }
    )
    for text in (question["summary"], payload.get("prompt"), payload.get("detailsMarkdown")):
        if text != question["headline"]:
            cli.out.paragraph(text)
    group = None
    for number, (choice, each) in enumerate(_options(question), 1):
        if choice and choice is not group:
            group = choice
            cli.out.heading(choice["prompt"] + (" (any number)" if choice["selectionMode"] == "multi" else ""))
            cli.out.paragraph(choice["helpText"])
        note = " (ticked)" if each["id"] in payload.get("defaultSelectedOptionIds", ()) else ""
        if assignee := cli.names.name("agent", each.get("assigneeAgentId")):
            note = f", for {assignee}"
        cli.out.say(each["label"] + note, lead=f"{number:>3}. ")
        if each["description"]:
            cli.out.say(each["description"], lead=" " * 5)
    return question


@app.add("ask")
def ask(
    cli: Session,
    issue: OnIssue,
    text: Annotated[str, argument("QUESTION", "What to ask, or - for stdin.")],
    labels: Annotated[list[str] | None, option("LABEL", "An option to choose. Repeat it.", "--option")] = None,
) -> Json:
    """Ask a person for a yes or no, or to choose one option."""
    prompt = long_text(text)
    body: Json = {"kind": "request_confirmation", "payload": {"version": 1, "prompt": prompt}}
    if labels:
        options = [{"id": str(number), "label": label} for number, label in enumerate(labels, 1)]
        choice = {"id": "1", "prompt": prompt, "selectionMode": "single", "required": True, "options": options}
        body = {"kind": "ask_user_questions", "payload": {"version": 1, "questions": [choice]}}
    question: Json = cli.api.post(_path(cli, issue), body)
    cli.out.say(f"Asked on {question['issueIdentifier']}, as {short_id(question['id'])}.")
    return question


@app.add("accept")
def accept(
    cli: Session,
    issue: OnIssue,
    picks: Picks = None,
    none: Annotated[bool, inputs.flag("--none", "Accept with no checkbox ticked.")] = False,
    which: Which = None,
) -> Json:
    """Say yes. Without options, to all suggested tasks, or to the checkboxes that are ticked."""
    question = _find(cli, issue, which)
    if picks and none:
        raise Failure("Give options or --none, not both.")
    field = "selectedClientKeys" if question["kind"] == "suggest_tasks" else "selectedOptionIds"
    ids = [each["id"] for _, each in _picked(question, picks or [])]
    return _settle(cli, question, "accept", {field: ids} if ids or none else {})


@app.add("answer")
def answer(
    cli: Session,
    issue: OnIssue,
    picks: Picks = None,
    text: Annotated[
        list[str] | None, option("TEXT", "Your own words. Repeat it for each question in turn.", "--text", "-m")
    ] = None,
    which: Which = None,
) -> Json:
    """Choose among a question's options, or answer in your own words."""
    question = _find(cli, issue, which)
    if not (choices := question["payload"].get("questions")):
        raise Failure("This question takes a yes or a no: use `headcount question accept` or `reject`.")
    if not (picks or text) or len(text or ()) > len(choices):
        raise Failure("Name an option, or give at most one --text for each question.")
    picked, texts = _picked(question, picks or []), dict(enumerate(text or ()))
    answers = [
        {
            "questionId": choice["id"],
            "optionIds": [each["id"] for of, each in picked if of is choice],
            "otherText": texts.get(index),
        }
        for index, choice in enumerate(choices)
    ]
    return _settle(cli, question, "respond", {"answers": answers})


@app.add("reject")
def reject(cli: Session, issue: OnIssue, reason: Why = None, which: Which = None) -> Json:
    """Say no to a confirmation or to suggested tasks."""
    return _settle(cli, _find(cli, issue, which), "reject", given(reason=long_text(reason)))


@app.add("dismiss")
def dismiss(cli: Session, issue: OnIssue, reason: Why = None, which: Which = None) -> Json:
    """End a question without an answer. An agent can do so with its own."""
    how = "withdraw" if cli.names.caller["agentId"] else "cancel"
    return _settle(cli, _find(cli, issue, which), how, given(reason=long_text(reason)))


def _path(cli: Session, issue: str) -> str:
    return f"/issues/{cli.names.issue(issue)['id']}/interactions"


def _find(cli: Session, issue: str, which: str | None) -> Json:
    path = _path(cli, issue)
    if which:
        found = [each for each in cli.api.every(path) if each["id"].startswith(which.lower())]
    else:
        found = cli.api.get(path, status="pending")
    if not found:
        raise Failure(f"There is no {f'question {which}' if which else 'open question'} on that issue.")
    if len(found) > 1:
        listed = "; ".join(f"{short_id(each['id'])} {each['headline']}" for each in found)
        raise Failure(f"Say which question with --id: {listed}")
    return found[0]


def _options(question: Json) -> Iterator[tuple[Json | None, Json]]:
    """All that can be picked, each with the part of the question that it belongs to."""
    payload = question["payload"]
    for each in payload.get("options", ()):
        yield None, each
    for task in payload.get("tasks", ()):
        yield None, task | {"id": task["clientKey"], "label": task["title"]}
    for choice in payload.get("questions", ()):
        for each in choice["options"]:
            yield choice, each


def _picked(question: Json, picks: list[str]) -> list[tuple[Json | None, Json]]:
    options = list(_options(question))
    by_number = {str(number): [pair] for number, pair in enumerate(options, 1)}
    picked = []
    for typed in picks:
        found = [pair for pair in options if pair[1]["label"].casefold() == typed.casefold()]
        # A label that is a number means that option, wherever it stands.
        found = found if len(found) == 1 else by_number.get(typed, [])
        if len(found) != 1:
            shown = f"headcount question show {question['issueIdentifier']} --id {short_id(question['id'])}"
            raise Failure(f'"{typed}" does not name one option. `{shown}` numbers them.')
        picked += found
    return picked


def _settle(cli: Session, question: Json, how: str, body: Json) -> Json:
    settled: Json = cli.api.post(f"/issues/{question['issueId']}/interactions/{question['id']}/{how}", body)
    for line in settled["answer"].splitlines():
        cli.out.say(line)
    return settled
