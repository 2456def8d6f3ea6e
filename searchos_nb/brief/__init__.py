"""The brief: a survey of an open question in sentences quoted from its sources, made with no model.

`survey` runs the rounds of searching, and is the place to start reading. Its steps, in order:

facets         the sides of a topic, such as its definition and its risks
question       the queries to ask, and the terms that the question is about
sentences      the sentences of a page that can be quoted alone
ranking        how well each sentence bears on the question
selection      the best sentences, without repeats, and the `disagreements` among them

`recording` stores the result as a session's table, and `results` gives it as data and as a report's content.
`searchos.brief` starts a session, so it is with the other functions that do, in `session/briefing.py`.
"""
