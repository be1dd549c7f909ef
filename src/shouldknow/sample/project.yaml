shouldknow: 1
title: shouldknow demo
overlap: 1
# Slower than the default and more precise, which a small project can afford.
explainer: lime
analysis:
  targets: {precision: 0.85, recall: 0.85}

labels:
  works_for:
    question: "Does {subject} work for {object}?"
    definition: Any job there, now or earlier.
  founded:
    question: "Did {subject} found {object}?"
    definition: They started it, alone or with others. This wins over working there.
  born_in:
    question: "Was {subject} born in {object}?"
    definition: The place of birth.
  lives_in:
    question: "Does {subject} live in {object}?"
    definition: Their home. A visit is not enough.
  based_in:
    question: "Is {subject} based in {object}?"
    definition: The organisation's home, not just a place where it does business.

groups:
  - {subject: Person, object: Organization, labels: [works_for, founded]}
  - {subject: Person, object: Place, labels: [born_in, lives_in]}
  - {subject: Organization, object: Place, labels: [based_in]}

examples:
  - text: Marit Oyelaran set up Kestrel Dairy with her savings.
    subject: Marit Oyelaran
    object: Kestrel Dairy
    label: founded
    highlight: [set up]
  - text: Teo Lindqvist changed trains in Ghent.
    subject: Teo Lindqvist
    object: Ghent
    label: no_relation
    note: Passing through says nothing about birth or home.
