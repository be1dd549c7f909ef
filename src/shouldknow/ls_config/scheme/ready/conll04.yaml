# The five relations of CoNLL04 (Roth and Yih, 2004), under the names that SpERT's files use.
shouldknow: 1
title: CoNLL04

labels:
  Work_For:
    question: "Does {subject} work for {object}?"
    definition: The person is or was employed by the organisation, leads it or speaks for it.
  Kill:
    question: "Did {subject} kill {object}?"
    definition: The first person caused the death of the second, or is named as their killer.
  OrgBased_In:
    question: "Is {subject} based in {object}?"
    definition: The organisation has its seat in the place, or belongs to that city or country.
  Live_In:
    question: "Does {subject} live in or come from {object}?"
    definition: The person lives there, was born there, or holds office for that country.
  Located_In:
    question: "Is {subject} located in {object}?"
    definition: The first place lies inside the second.

groups:
  - {subject: Peop, object: Org, labels: [Work_For]}
  - {subject: Peop, object: Peop, labels: [Kill]}
  - {subject: Org, object: Loc, labels: [OrgBased_In]}
  - {subject: Peop, object: Loc, labels: [Live_In]}
  - {subject: Loc, object: Loc, labels: [Located_In]}

rules:
  - Past relations count as much as present ones.

examples:
  - text: Ines Varga, a spokeswoman for Halden Steel, declined to comment.
    subject: Ines Varga
    object: Halden Steel
    label: Work_For
    highlight: [spokeswoman for]
  - text: The flood reached Passau in Bavaria by nightfall.
    subject: Passau
    object: Bavaria
    label: Located_In
    highlight: [in]
    note: One small word can be the whole reason.
  - text: Tomas Ekwueme flew to Lisbon for the talks.
    subject: Tomas Ekwueme
    object: Lisbon
    label: no_relation
    note: A visit does not make a home.
