# The relations of SemEval-2010 Task 8 (Hendrickx et al., 2010). The subject is e1 and the object is e2.
# The entities have no types, so every task shows all the choices.
shouldknow: 1
title: SemEval-2010 Task 8

labels:
  "Cause-Effect(e1,e2)":
    question: "Does {subject} cause {object}?"
    definition: One event or thing brings the other about.
  "Cause-Effect(e2,e1)":
    question: "Does {object} cause {subject}?"
    definition: One event or thing brings the other about.
  "Component-Whole(e1,e2)":
    question: "Is {subject} a working part of {object}?"
    definition: The part has a function in the whole, as a lid has in a kettle.
  "Component-Whole(e2,e1)":
    question: "Is {object} a working part of {subject}?"
    definition: The part has a function in the whole, as a lid has in a kettle.
  "Content-Container(e1,e2)":
    question: "Is {subject} kept inside {object}?"
    definition: One thing stays physically within the other, and could be taken out.
  "Content-Container(e2,e1)":
    question: "Is {object} kept inside {subject}?"
    definition: One thing stays physically within the other, and could be taken out.
  "Entity-Destination(e1,e2)":
    question: "Is {subject} moving to or into {object}?"
    definition: Something is on its way to a place, or is put there.
  "Entity-Destination(e2,e1)":
    question: "Is {object} moving to or into {subject}?"
    definition: Something is on its way to a place, or is put there.
  "Entity-Origin(e1,e2)":
    question: "Does {subject} come from {object}?"
    definition: Something left a place, or was derived from a source or material.
  "Entity-Origin(e2,e1)":
    question: "Does {object} come from {subject}?"
    definition: Something left a place, or was derived from a source or material.
  "Instrument-Agency(e1,e2)":
    question: "Is {subject} a tool that {object} uses?"
    definition: Someone or something does work by means of the tool.
  "Instrument-Agency(e2,e1)":
    question: "Is {object} a tool that {subject} uses?"
    definition: Someone or something does work by means of the tool.
  "Member-Collection(e1,e2)":
    question: "Is {subject} one of the members of {object}?"
    definition: The member is one among others like it, as a goose is in a flock.
  "Member-Collection(e2,e1)":
    question: "Is {object} one of the members of {subject}?"
    definition: The member is one among others like it, as a goose is in a flock.
  "Message-Topic(e1,e2)":
    question: "Is {subject} a message about {object}?"
    definition: Something written or spoken has the other as its subject.
  "Message-Topic(e2,e1)":
    question: "Is {object} a message about {subject}?"
    definition: Something written or spoken has the other as its subject.
  "Product-Producer(e1,e2)":
    question: "Is {subject} made by {object}?"
    definition: A person, firm or device brings the product into being.
  "Product-Producer(e2,e1)":
    question: "Is {object} made by {subject}?"
    definition: A person, firm or device brings the product into being.

rules:
  - Each relation is listed twice, once in each direction. Read the question to the end.
  - Where something is moving, prefer a destination or an origin to a container.

examples:
  - text: The outage was brought on by a heatwave.
    subject: outage
    object: heatwave
    label: "Cause-Effect(e2,e1)"
    highlight: [brought on by]
    note: The cause comes second here.
  - text: She tipped the lentils into a jar.
    subject: lentils
    object: jar
    label: "Entity-Destination(e1,e2)"
    highlight: [tipped, into]
  - text: A heron stood near the sluice.
    subject: heron
    object: sluice
    label: no_relation
    note: Being near is none of the relations.
