"""Short tasks of the kinds that people type, each with checks in code or a rubric for a judge.

Prompts are changed by what `TUNING` shows. `REPORTED` is only for the figures: once a prompt has been changed to suit
one of its tasks, it needs new ones.
"""

from __future__ import annotations

from dataclasses import dataclass

from .embedded_checks import Check, concludes, items, lacks, mentions, picks, sentences, words

RUBRIC = """\
A judged answer passes when all of these hold:
1. It does what was asked, for the person who asked, and can be used as it stands.
2. It has no error of fact or reasoning that would mislead them, and does not contradict itself.
3. It makes the point that the task's own rubric names.
4. It is whole: it is not cut off, and does not repeat itself."""


@dataclass(frozen=True)
class Task:
    kind: str
    text: str
    checks: tuple[Check, ...] = ()
    rubric: str = ""
    """What a judge looks for, where code cannot tell."""


TUNING = [
    Task(
        "advice",
        "Our subscription churn rose from 3% to 5% after a price increase. What should we investigate first?",
        rubric="Says what to look at first, and that is who left or why.",
    ),
    Task(
        "advice",
        "Our fraud model has 99% accuracy but misses most fraud. Why, and what should we do?",
        (mentions("imbalanc|rare|minority"), mentions("recall|sampl|weight|threshold")),
    ),
    Task("advice", "Give me exactly three tips for running a shorter weekly team meeting.", (items(3),)),
    Task(
        "advice",
        "My pandas script runs out of memory on a 10 GB CSV file. What can I do?",
        rubric="Offers reading in chunks, fewer columns or an out-of-core tool, with no invented API.",
    ),
    Task(
        "drafting",
        "Write a two-sentence apology to customers for yesterday's two-hour outage.",
        (sentences(2), mentions("sorry|apolog")),
    ),
    Task(
        "drafting",
        "Suggest three names for a podcast about gardening in cities. Give only the names.",
        (items(3), words(most=25)),
    ),
    Task(
        "drafting",
        "Write a welcome email of under 60 words for new customers of Spoke & Chain, a bike repair shop. "
        "Mention the code RIDE10.",
        (words(least=15, most=59), mentions("RIDE10"), mentions("Spoke")),
    ),
    Task(
        "drafting",
        "Rewrite this politely, in one sentence: Send me the report now, you are late again.",
        (sentences(1), mentions("report"), lacks("late again")),
    ),
    Task(
        "explaining",
        "Explain overfitting to a product manager in two sentences.",
        (sentences(2), mentions("new|unseen")),
    ),
    Task("explaining", "Explain to a ten-year-old why the seasons change.", rubric="The tilt, and not the distance."),
    Task(
        "explaining",
        "What is the difference between a LEFT JOIN and an INNER JOIN?",
        rubric="A left join keeps the left rows that have no match, with nulls.",
    ),
    Task(
        "arithmetic",
        "A cafe sells 140 coffees a day at $3.50 each. Each costs $1.10 to make. What is the profit in a 6-day week?",
        (concludes(2016),),
    ),
    Task(
        "arithmetic",
        "A jacket costs $80. It is reduced by 25%, and then 10% tax is added. What do I pay?",
        (concludes(66),),
    ),
    Task(
        "arithmetic",
        "We had 1,200 users in January. We lost 15% of them and gained 260 new ones. How many do we have now?",
        (concludes(1280),),
    ),
    Task(
        "arithmetic",
        "Three people label 45 images an hour each. How many hours do they need for 1,080 images?",
        (concludes(8),),
    ),
    Task(
        "choice",
        "Should a small team use PostgreSQL or MongoDB for an orders database? Pick one and give two reasons.",
        rubric="Picks one, and gives two true reasons.",
    ),
    Task(
        "choice",
        "Plan A costs $30 a month. Plan B costs $10 a month plus $4 a visit. I go 8 times a month. "
        "Which is cheaper, and why?",
        (mentions("42"),),
        "Plan A, at $30 against $42.",
    ),
    Task(
        "choice",
        "Mean or median for reporting typical salary at a firm where the boss earns 50 times the rest? Say why.",
        rubric="The median, because one outlier drags the mean up.",
    ),
    Task(
        "table",
        "region,q1,q2\nNorth,120,150\nSouth,200,190\nWest,90,160\n\nWhich region grew the most from q1 to q2?",
        (picks("West", over="North|South"),),
    ),
    Task(
        "table",
        "| item | price | sold |\n|---|---|---|\n| pen | 2 | 30 |\n| pad | 5 | 12 |\n| ink | 9 | 4 |\n\n"
        "What is the total revenue?",
        (concludes(156),),
    ),
    Task(
        "table",
        "name,team,tickets\nAna,red,14\nBo,blue,9\nCy,red,6\nDee,blue,17\n\nHow many tickets did the blue team close?",
        (concludes(26),),
    ),
]

REPORTED = [
    Task(
        "advice",
        "Sign-ups on our website fell by half the day after a redesign. What should we check first?",
        rubric="Starts with whether the form or its tracking broke, or where in the funnel people leave.",
    ),
    Task(
        "advice",
        "My model scores 98% on the training data and 70% on the test data. What is wrong, and how do I fix it?",
        (mentions("overfit"), mentions("regulari|more data|simpl|dropout")),
    ),
    Task("advice", "List exactly four ways for a small shop to get more online reviews.", (items(4),)),
    Task(
        "advice",
        "A colleague keeps presenting my work as theirs. How should I handle it?",
        rubric="A private word and a record of the work come before going to a manager.",
    ),
    Task(
        "drafting",
        "Write a three-sentence message telling the team that Friday's release moves to Tuesday.",
        (sentences(3), mentions("Tuesday")),
    ),
    Task(
        "drafting",
        "Write five subject lines for an email about our spring sale. No explanations.",
        (items(5), words(most=70)),
    ),
    Task(
        "drafting",
        "Describe a steel water bottle for a shop page in at most 40 words. Do not use the word 'perfect'.",
        (words(least=10, most=40), mentions("steel"), lacks("perfect")),
    ),
    Task(
        "drafting",
        "Summarise in one sentence: The council met on Monday. After a long debate it voted 7 to 2 to close Mill Road "
        "to cars from June. Shop owners objected. A review is planned for December.",
        (sentences(1), mentions("Mill Road"), mentions("clos")),
    ),
    Task(
        "explaining",
        "In two sentences, what is a database index and what does it cost?",
        (sentences(2), mentions("fast|quick|speed|efficien"), mentions("space|storage|writ|insert")),
    ),
    Task(
        "explaining",
        "Explain to a sales manager why correlation does not prove causation, with one example.",
        rubric="The example has a common cause, or a cause that runs the other way.",
    ),
    Task(
        "explaining",
        "Why does ice float on water?",
        rubric="Ice is less dense, because its molecules are held further apart.",
    ),
    Task(
        "arithmetic",
        "A server costs $0.40 an hour. We run 5 of them for 12 hours a day. What do 30 days cost?",
        (concludes(720),),
    ),
    Task(
        "arithmetic",
        "Of 2,500 visitors, 8% start a trial, and a quarter of those pay $30. How much revenue is that?",
        (concludes(1500),),
    ),
    Task(
        "arithmetic",
        "After a 20% rise, my rent is $1,140. What was it before?",
        (concludes(950),),
    ),
    Task(
        "arithmetic",
        "Four friends share a $92 dinner and a $16 tip equally. One of them has already paid $10. "
        "How much does she still owe?",
        (concludes(17),),
    ),
    Task(
        "choice",
        "Bar chart or line chart for monthly revenue over three years? Choose one and say why.",
        rubric="The line chart, because it shows a trend over many points in time.",
    ),
    Task(
        "choice",
        "I will probably move city in 18 months. Should I rent or buy a flat? Give your choice and two reasons.",
        rubric="Rent, with two true reasons, such as the costs of buying and selling.",
    ),
    Task(
        "choice",
        "Rice comes in a 2 kg bag for $5 or a 5 kg bag for $14. Which is better value, and why?",
        (mentions(r"2\.5"), mentions(r"2\.8")),
        "The 2 kg bag, at $2.50 a kilogram against $2.80.",
    ),
    Task(
        "table",
        "channel,visits,orders\nEmail,400,36\nSearch,1500,60\nSocial,900,27\n\n"
        "Which channel has the best conversion rate?",
        (picks("Email", over="Search|Social"),),
    ),
    Task(
        "table",
        "| month | income | costs |\n|---|---|---|\n| Jan | 50 | 42 |\n| Feb | 47 | 51 |\n| Mar | 63 | 44 |\n\n"
        "What was the total profit?",
        (concludes(23),),
    ),
    Task(
        "table",
        "order,status,days\n1,late,9\n2,on time,3\n3,late,12\n4,on time,4\n5,late,6\n\n"
        "What is the average number of days for the late orders?",
        (concludes(9),),
    ),
]
