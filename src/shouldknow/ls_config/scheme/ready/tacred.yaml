# The 41 relations of TACRED (Zhang et al., 2017), which with no_relation make its 42 classes.
shouldknow: 1
title: TACRED

labels:
  "per:alternate_names":
    question: "Is {object} another name for {subject}?"
    definition: A nickname, stage name, former name or other spelling.
  "per:spouse":
    symmetric: true
    question: "Is {object} married to {subject}?"
    definition: A present or former husband, wife or life partner.
  "per:parents":
    question: "Is {object} a parent of {subject}?"
    definition: By birth, adoption or marriage.
  "per:children":
    question: "Is {object} a child of {subject}?"
    definition: By birth, adoption or marriage.
  "per:siblings":
    symmetric: true
    question: "Is {object} a brother or sister of {subject}?"
    definition: Half and step siblings count; in-laws do not.
  "per:other_family":
    symmetric: true
    question: "Is {object} some other relative of {subject}?"
    definition: Grandparents, cousins, in-laws and the like.
  "per:age":
    question: "Is {object} the age of {subject}?"
    definition: Their age now, or when they died.
  "per:date_of_birth":
    question: "Was {subject} born on or in {object}?"
    definition: The day, month or year of birth.
  "per:date_of_death":
    question: "Did {subject} die on or in {object}?"
    definition: The day, month or year of death.
  "per:city_of_birth":
    question: "Was {subject} born in the city {object}?"
    definition: The city of birth.
  "per:city_of_death":
    question: "Did {subject} die in the city {object}?"
    definition: The city where the death took place.
  "per:cities_of_residence":
    question: "Has {subject} lived in the city {object}?"
    definition: A home now or earlier; a visit is not enough.
  "per:stateorprovince_of_birth":
    question: "Was {subject} born in the state or province {object}?"
    definition: The state or province of birth.
  "per:stateorprovince_of_death":
    question: "Did {subject} die in the state or province {object}?"
    definition: The state or province where the death took place.
  "per:stateorprovinces_of_residence":
    question: "Has {subject} lived in the state or province {object}?"
    definition: A home now or earlier; a visit is not enough.
  "per:country_of_birth":
    question: "Was {subject} born in the country {object}?"
    definition: The country of birth.
  "per:country_of_death":
    question: "Did {subject} die in the country {object}?"
    definition: The country where the death took place.
  "per:countries_of_residence":
    question: "Has {subject} lived in the country {object}?"
    definition: A home now or earlier; a visit is not enough.
  "per:origin":
    question: "Is {object} the nationality or ethnicity of {subject}?"
    definition: Where they or their family are from.
  "per:employee_of":
    question: "Does {subject} work for or belong to {object}?"
    definition: A present or former employer, party, team or government.
  "per:schools_attended":
    question: "Did {subject} study at {object}?"
    definition: As a pupil or student; teaching there is employment.
  "per:title":
    question: "Is {object} a job or title of {subject}?"
    definition: An occupation, rank or office.
  "per:religion":
    question: "Is {object} the religion of {subject}?"
    definition: A faith that they hold or held.
  "per:cause_of_death":
    question: "Did {subject} die of {object}?"
    definition: The illness, injury or event that killed them.
  "per:charges":
    question: "Was {subject} accused of {object}?"
    definition: A crime that they were charged with or convicted of.
  "org:alternate_names":
    question: "Is {object} another name for {subject}?"
    definition: An abbreviation, former name or trading name.
  "org:parents":
    question: "Is {subject} a part of, or owned by, {object}?"
    definition: The first could not simply leave the second.
  "org:subsidiaries":
    question: "Is {object} a part of, or owned by, {subject}?"
    definition: A division, unit or owned company.
  "org:member_of":
    question: "Is {subject} a member of {object}?"
    definition: An independent body that has joined a league or an alliance.
  "org:members":
    question: "Is {object} a member of {subject}?"
    definition: An independent body or country that has joined it.
  "org:shareholders":
    question: "Does {object} hold shares in {subject}?"
    definition: A stake, short of owning it outright.
  "org:founded_by":
    question: "Was {subject} founded by {object}?"
    definition: Alone or with others.
  "org:top_members/employees":
    question: "Is {object} one of the leaders of {subject}?"
    definition: Someone who decides for the whole of it, now or earlier.
  "org:founded":
    question: "Was {subject} founded on or in {object}?"
    definition: When it came into being.
  "org:dissolved":
    question: "Did {subject} cease to exist on or in {object}?"
    definition: When it closed or was absorbed.
  "org:city_of_headquarters":
    question: "Is {subject} based in the city {object}?"
    definition: Its head office, not a branch.
  "org:stateorprovince_of_headquarters":
    question: "Is {subject} based in the state or province {object}?"
    definition: Its head office, not a branch.
  "org:country_of_headquarters":
    question: "Is {subject} based in the country {object}?"
    definition: Its head office, not a branch.
  "org:number_of_employees/members":
    question: "Is {object} the number of staff or members of {subject}?"
    definition: The total, exact or rough.
  "org:political/religious_affiliation":
    question: "Is {object} the faith or politics of {subject}?"
    definition: A religion or ideology that it stands for.
  "org:website":
    question: "Is {object} the website of {subject}?"
    definition: Its own address, not a page about it.

groups:
  - subject: PERSON
    object: [PERSON]
    labels:
      - "per:alternate_names"
      - "per:spouse"
      - "per:parents"
      - "per:children"
      - "per:siblings"
      - "per:other_family"
  - subject: PERSON
    object: [MISC]
    labels:
      - "per:alternate_names"
  - subject: PERSON
    object: [NUMBER, DURATION]
    labels:
      - "per:age"
  - subject: PERSON
    object: [DATE]
    labels:
      - "per:date_of_birth"
      - "per:date_of_death"
  - subject: PERSON
    object: [CITY]
    labels:
      - "per:city_of_birth"
      - "per:city_of_death"
      - "per:cities_of_residence"
  - subject: PERSON
    object: [LOCATION]
    labels:
      - "per:city_of_birth"
      - "per:city_of_death"
      - "per:cities_of_residence"
      - "per:stateorprovince_of_birth"
      - "per:stateorprovince_of_death"
      - "per:stateorprovinces_of_residence"
      - "per:country_of_birth"
      - "per:country_of_death"
      - "per:countries_of_residence"
      - "per:origin"
      - "per:employee_of"
  - subject: PERSON
    object: [STATE_OR_PROVINCE]
    labels:
      - "per:stateorprovince_of_birth"
      - "per:stateorprovince_of_death"
      - "per:stateorprovinces_of_residence"
  - subject: PERSON
    object: [COUNTRY, NATIONALITY]
    labels:
      - "per:country_of_birth"
      - "per:country_of_death"
      - "per:countries_of_residence"
      - "per:origin"
  - subject: PERSON
    object: [ORGANIZATION]
    labels:
      - "per:employee_of"
      - "per:schools_attended"
  - subject: PERSON
    object: [TITLE]
    labels:
      - "per:title"
  - subject: PERSON
    object: [RELIGION]
    labels:
      - "per:religion"
  - subject: PERSON
    object: [CAUSE_OF_DEATH]
    labels:
      - "per:cause_of_death"
  - subject: PERSON
    object: [CRIMINAL_CHARGE]
    labels:
      - "per:charges"
  - subject: ORGANIZATION
    object: [ORGANIZATION]
    labels:
      - "org:alternate_names"
      - "org:parents"
      - "org:subsidiaries"
      - "org:member_of"
      - "org:members"
      - "org:shareholders"
  - subject: ORGANIZATION
    object: [MISC]
    labels:
      - "org:alternate_names"
  - subject: ORGANIZATION
    object: [LOCATION]
    labels:
      - "org:parents"
      - "org:subsidiaries"
      - "org:member_of"
      - "org:city_of_headquarters"
      - "org:stateorprovince_of_headquarters"
      - "org:country_of_headquarters"
  - subject: ORGANIZATION
    object: [COUNTRY]
    labels:
      - "org:parents"
      - "org:member_of"
      - "org:members"
      - "org:country_of_headquarters"
  - subject: ORGANIZATION
    object: [STATE_OR_PROVINCE]
    labels:
      - "org:parents"
      - "org:member_of"
      - "org:stateorprovince_of_headquarters"
  - subject: ORGANIZATION
    object: [PERSON]
    labels:
      - "org:shareholders"
      - "org:founded_by"
      - "org:top_members/employees"
  - subject: ORGANIZATION
    object: [DATE]
    labels:
      - "org:founded"
      - "org:dissolved"
  - subject: ORGANIZATION
    object: [CITY]
    labels:
      - "org:city_of_headquarters"
  - subject: ORGANIZATION
    object: [NUMBER]
    labels:
      - "org:number_of_employees/members"
  - subject: ORGANIZATION
    object: [RELIGION, IDEOLOGY]
    labels:
      - "org:political/religious_affiliation"
  - subject: ORGANIZATION
    object: [URL]
    labels:
      - "org:website"

rules:
  - A pronoun stands for whoever or whatever it refers to.
  - Past relations count as much as present ones. Plans and rumours do not.

examples:
  - text: Noor Halloran is survived by her brother, Idris.
    subject: Noor Halloran
    object: Idris
    label: "per:siblings"
    highlight: [her brother]
  - text: Brightwater Mills, which Sana Okonjo set up in a shed, now ships worldwide.
    subject: Brightwater Mills
    object: Sana Okonjo
    label: "org:founded_by"
    highlight: [set up]
    note: The sentence does not say that she leads it.
  - text: He gave a lecture at Tarn College last spring.
    subject: He
    object: Tarn College
    label: no_relation
    note: One lecture makes him neither a student nor an employee.
