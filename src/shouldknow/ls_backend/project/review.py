"""The review project: cards out, verdicts in."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.identity import digest
from shouldknow.analysis.core.records import Flag, Instance
from shouldknow.analysis.flags.duplicates import group_for_review
from shouldknow.ls_backend.project.workspace import OpenProject
from shouldknow.ls_backend.store.state import RETURNED
from shouldknow.ls_backend.store.tasks import CardRecord, VerdictRecord
from shouldknow.ls_config.editor.edits import saved_by
from shouldknow.ls_config.editor.screen import KEY
from shouldknow.ls_config.payloads import StudioAnnotation, StudioTask
from shouldknow.ls_config.review.cards import CARD_KEYS, card_data, place_in_queue
from shouldknow.ls_config.review.verdicts import answers_on, members_of, misfit, outcome, read_review, still_there

_QUOTED = 300
Flagged = Sequence[tuple[Assessment, list[Flag]]]


def read_card(project: OpenProject, task: StudioTask) -> set[str]:
    """Store the verdicts that a card holds now, unless they do not fit it. Returns the instances that this changed."""
    key, members, answered = str(task.data.get(KEY)), members_of(task), bool(answers_on(task))
    if not members:
        return set()
    stored, people = _items(project, task), project.workspace.people
    if answered:
        project.store.delete_card(key, task.id)
    else:
        project.store.save_card(_card(task.id, members[0].id, task.data))
    if answered and members[0].id not in stored:
        # The item's task is gone. Its verdict stays, in case it is imported again.
        return set()

    def name_of(annotation: StudioAnnotation) -> str:
        earlier = {record.at: record.verdict.reviewer for record in project.store.verdicts([members[0].id])}
        user = saved_by(annotation, None, people.token_user) or annotation.completed_by
        return people.name(annotation.model_copy(update={"completed_by": user}), earlier.get(annotation.updated_at))

    instances, returned = still_there(task, stored), project.store.get(RETURNED)
    if fault := misfit(task, instances):
        later = (v for v in project.store.verdicts([members[0].id]) if v.at > answers_on(task)[-1].updated_at)
        if not (project.store.verdicts_from(key) or any(later)):
            project.store.put(RETURNED, returned | {members[0].id: fault})
        return set()
    review = read_review(task, instances, name_of)
    records = [VerdictRecord(verdict=verdict, at=review.at) for verdict in review.verdicts] if review else []
    if review:
        records[0].as_training, records[0].as_honeypot = review.as_training, review.as_honeypot
        if members[0].id in returned:
            project.store.put(RETURNED, {id: why for id, why in returned.items() if id != members[0].id})
    return project.store.replace_verdicts(key, records)


def show_outcome(project: OpenProject, task: StudioTask) -> None:
    """Write into a card that has been read what became of its verdict, for the tabs to show and to sort by."""
    if not members_of(task):
        return
    held = project.store.verdicts_from(str(task.data.get(KEY)))
    fault = misfit(task, still_there(task, _items(project, task)))
    if fault and held and held[0].at == answers_on(task)[-1].updated_at:
        # An earlier version accepted this very verdict, and it stands.
        fault = ""
    said = outcome(held[0].verdict if held else None, fault)
    if said != task.data.get("verdict", ""):
        # Label Studio refuses data that lacks a key of the config, as an earlier version's card does.
        project.studio.update_task(task.id, data={"stamp": []} | task.data | {"verdict": said})
        project.store.note([task.id])
    if said and not task.is_labeled:
        project.studio.update_task(task.id, is_labeled=True)


def _items(project: OpenProject, task: StudioTask) -> dict[str, Instance]:
    return {record.instance.id: record.instance for record in project.store.work(m.id for m in members_of(task))}


class ReviewQueue:
    """The steps that leave one waiting card for each group of flagged items. Any of them can be left for later."""

    def __init__(self, project: OpenProject, flagged: Flagged) -> None:
        self._project = project
        self.groups = {group[0][0].instance.id: group for group in group_for_review(flagged)}
        """By the id of each one's first item, its lead."""
        self.lead_of = {item.instance.id: lead for lead, group in self.groups.items() for item, _ in group}
        self.cards: dict[str, CardRecord] = {}
        """By lead."""
        self.displaced: list[CardRecord] = []
        page, returned = project.record.manager_page, project.store.get(RETURNED)
        self._wanted = {
            lead: card_data(project.file, group, report=page and f"{page}/report", returned=returned.get(lead, ""))
            for lead, group in self.groups.items()
        }
        # A card stays with its group when a more urgent item joins it, or every member's link would have to change.
        for card in sorted(project.store.cards(), key=lambda card: card.lead_id not in self.groups):
            if (lead := self.lead_of.get(card.lead_id)) is None or lead in self.cards:
                self.displaced.append(card)
            else:
                self.cards[lead] = card

    def add_missing(self) -> bool:
        """Import the cards that are missing. Returns False if that shows an earlier one to be gone."""
        project, earlier = self._project, [*self.cards.values(), *self.displaced]
        assert project.record.review_id is not None
        missing = {lead: data for lead, data in self._wanted.items() if lead not in self.cards}
        new = {lead: data | {KEY: secrets.token_hex(8)} for lead, data in missing.items()}
        queued = [{"data": data, "predictions": [place_in_queue(data)]} for data in new.values()]
        ids = project.studio.import_tasks(project.record.review_id, queued)
        for (lead, data), task_id in zip(new.items(), ids, strict=True):
            self.cards[lead] = _card(task_id, lead, data)
            project.store.save_card(self.cards[lead])
        # On SQLite a new card can take the number of one that was deleted.
        gone = [card for card in earlier if card.task_id in ids]
        for card in gone:
            project.store.delete_card(card.key, card.task_id)
        return not gone

    def is_current(self, lead: str) -> bool:
        return _digest(self._wanted[lead]) == self.cards[lead].digest

    def revise(self, lead: str) -> bool:
        """Bring a group's card up to date. Returns False if it is gone."""
        return _revise(self._project, self.cards[lead], lead, self._wanted[lead])

    def remove(self, card: CardRecord) -> None:
        """Delete a displaced card. Before `add_missing`, a new card could take its number while it is still open."""
        _revise(self._project, card, "", None)


def _revise(project: OpenProject, card: CardRecord, lead: str, data: dict[str, Any] | None) -> bool:
    """Rewrite a card, or with no data remove it. Returns whether it stands for its item afterwards."""
    assert project.record.review_id is not None
    task = project.studio.task(project.record.review_id, card.task_id)
    if task is None or task.data.get(KEY) != card.key:
        project.store.delete_card(card.key, card.task_id)
        return False
    if answers_on(task) or task.draft_exists:
        # Someone is at work on it, or their verdict has just come in and its own job will read it.
        return data is not None
    if data is None:
        project.studio.delete_task(card.task_id)
        project.store.delete_card(card.key, card.task_id)
        return False
    project.studio.update_task(card.task_id, data=task.data | data)
    place = place_in_queue(data)
    if not task.predictions:
        project.studio.import_predictions(project.record.review_id, [place | {"task": task.id}])
    elif task.predictions[0].score != place["score"]:
        project.studio.update_prediction(task.predictions[0].id, score=place["score"])
    project.store.save_card(_card(card.task_id, lead, task.data | data))
    return True


def _card(task_id: int, lead_id: str, data: Mapping[str, Any]) -> CardRecord:
    shown = {"text": str(data.get("text"))[:_QUOTED], "reason": str(data.get("reason"))}
    return CardRecord(key=str(data.get(KEY)), task_id=task_id, lead_id=lead_id, digest=_digest(data), **shown)


def _digest(data: Mapping[str, Any]) -> str:
    return digest([data.get(key) for key in CARD_KEYS])
