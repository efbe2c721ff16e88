"""A person's answer: checked against the question, kept as data and in words, and sent to the asker."""

from collections.abc import Mapping, Sequence
from uuid import UUID

import msgspec

from headcount.base.database import Tx
from headcount.base.errors import Unprocessable
from headcount.base.http.shapes import JsonObject
from headcount.domain.interactions import store, suggestions
from headcount.domain.interactions.ask import still_open
from headcount.domain.interactions.model import (
    Interaction,
    InteractionAcceptance,
    InteractionAnswer,
    InteractionResponse,
    Status,
)
from headcount.domain.interactions.payloads import Checkboxes, Choice, Choices, Confirmation, Suggestions
from headcount.domain.issues import open_questions, progress

_NEEDS_ANSWERS = "This question has options to choose from. Respond to it, or cancel it."


async def accept(tx: Tx, issue_id: UUID, question_id: UUID, chosen: InteractionAcceptance) -> Interaction:
    question = await still_open(tx, issue_id, question_id)
    asked = question.asked()
    if isinstance(asked, Choices):
        raise Unprocessable(_NEEDS_ANSWERS)
    if chosen.selected_client_keys is not None and not isinstance(asked, Suggestions):
        raise Unprocessable("selectedClientKeys is only for suggested tasks.")
    if chosen.selected_option_ids is not None and not isinstance(asked, Checkboxes):
        raise Unprocessable("selectedOptionIds is only for a confirmation with checkboxes.")
    if isinstance(asked, Suggestions):
        return await _accept_tasks(tx, question, asked, chosen.selected_client_keys)
    result: JsonObject = {"outcome": "accepted"}
    words: list[str | None] = [_verdict("Accepted", asked.accept_label)]
    if isinstance(asked, Checkboxes):
        ids = asked.default_selected_option_ids if chosen.selected_option_ids is None else chosen.selected_option_ids
        ticked = _named(ids, {option.id: option.label for option in asked.options})
        if not asked.min_selected <= len(ids) <= asked.most:
            raise Unprocessable(f"Choose from {asked.min_selected} to {asked.most} of the options, not {len(ids)}.")
        result["selectedOptionIds"] = ids
        unticked = [option.label for option in asked.options if option.id not in ids]
        words += [_listed("Chosen", ticked or ["none"]), _listed("Not chosen", unticked)]
    return await _settle(tx, question, "accepted", result, words)


async def _accept_tasks(tx: Tx, question: Interaction, asked: Suggestions, keys: list[str] | None) -> Interaction:
    titles = {draft.client_key: draft.title for draft in asked.tasks}
    keys = keys or list(titles)
    _named(keys, titles)
    made = await suggestions.create_chosen(tx, question, asked, keys)
    skipped = [key for key in titles if key not in made]
    created = [
        {
            "clientKey": key,
            "issueId": issue.id,
            "identifier": issue.identifier,
            "title": issue.title,
            "parentIssueId": issue.parent_id,
        }
        for key, issue in made.items()
    ]
    words = [
        _listed("Created", [f"{issue.identifier} {issue.title}" for issue in made.values()]),
        _listed("Not chosen", _named(skipped, titles)),
    ]
    return await _settle(tx, question, "accepted", {"createdTasks": created, "skippedClientKeys": skipped}, words)


async def reject(tx: Tx, issue_id: UUID, question_id: UUID, reason: str | None) -> Interaction:
    question = await still_open(tx, issue_id, question_id)
    asked = question.asked()
    if isinstance(asked, Choices):
        raise Unprocessable(_NEEDS_ANSWERS)
    result: JsonObject = {"rejectionReason": reason}
    label = None
    if isinstance(asked, Confirmation):
        if asked.reject_requires_reason and not reason:
            raise Unprocessable(f"{question.asker_name} asks for a reason if you decline.")
        result, label = {"outcome": "rejected", "reason": reason}, asked.reject_label
    return await _settle(tx, question, "rejected", result, [_verdict("Declined", label), reason])


async def respond(tx: Tx, issue_id: UUID, question_id: UUID, response: InteractionResponse) -> Interaction:
    question = await still_open(tx, issue_id, question_id)
    asked = question.asked()
    if not isinstance(asked, Choices):
        raise Unprocessable("This question is to be accepted or rejected.")
    answers = {answer.question_id: answer for answer in response.answers}
    _named(list(answers), {choice.id: choice.prompt for choice in asked.questions})
    lines = [_in_words(choice, answers.get(choice.id) or InteractionAnswer(choice.id)) for choice in asked.questions]
    if [choice.prompt for choice in asked.questions] != [question.headline]:
        lines = [f"{choice.prompt} → {line}" for choice, line in zip(asked.questions, lines, strict=True)]
    return await _settle(tx, question, "answered", msgspec.to_builtins(response), [*lines, response.summary_markdown])


def _in_words(choice: Choice, answer: InteractionAnswer) -> str:
    said = _named(answer.option_ids, {option.id: option.label for option in choice.options})
    if choice.selection_mode == "single" and len(said) > 1:
        raise Unprocessable(f'"{choice.prompt}" takes only one option.')
    if answer.other_text:
        said.append(answer.other_text)
    if choice.required and not said:
        raise Unprocessable(f'"{choice.prompt}" needs an answer.')
    return "; ".join(said) or "No answer."


def _named(ids: Sequence[str], names: Mapping[str, str]) -> list[str]:
    if strangers := [each for each in ids if each not in names]:
        raise Unprocessable(f"This question has no {strangers[0]}. It has {', '.join(list(names)[:20])}.")
    return [names[each] for each in ids]


def _verdict(verdict: str, label: str | None) -> str:
    return f"{verdict}: {label}" if label else f"{verdict}."


def _listed(heading: str, names: list[str]) -> str | None:
    return f"{heading}: {'; '.join(names)}" if names else None


async def _settle(
    tx: Tx, question: Interaction, status: Status, result: JsonObject, words: Sequence[str | None]
) -> Interaction:
    await progress.note(tx, question.issue_id)
    await open_questions.settle(tx, question.id, status, result, "\n".join(filter(None, words)))
    return await store.get(tx, question.id)
