shouldknow: 1
title: shouldknow demo, reviews
task: classification
question: How does the writer feel, all told?
overlap: 1

labels:
  positive:
    question: Positive
    definition: They would go back, or recommend it.
  negative:
    question: Negative
    definition: They regret it, or warn others off.

examples:
  - text: The queue was long, but the dumplings were worth every minute.
    label: positive
    highlight: [worth every minute]
    note: The verdict counts, not the complaint on the way to it.
