"""Thirty statistical questions through `Python()`, against SciPy's and statsmodels' own figures.

    python -m benchmarks.python_statistics

The code is scripted, so this measures the way from a frame to a traced answer, and no model. Each expression is
evaluated here on the original frames, and again in the confined process. The data sets come with statsmodels.
"""

import re
import statistics
import tempfile
import time

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats

from autoswarm_nb.core import Agent, Python, Team
from autoswarm_nb.testing import CallTool, FakeModel

VOTERS = "votes[votes.vote == 0].age, votes[votes.vote == 1].age"
BY_PARTY = "*(group.age for _, group in votes.groupby('PID'))"
QUESTIONS = {
    "Is the voters' mean age 46?": "stats.ttest_1samp(votes.age, 46)[:2]",
    "Do the two camps differ in age?": f"stats.ttest_ind({VOTERS})[:2]",
    "And without assuming equal variances?": f"stats.ttest_ind({VOTERS}, equal_var=False)[:2]",
    "Within what bounds does that difference lie?": f"stats.ttest_ind({VOTERS}).confidence_interval()",
    "Do voters place themselves apart from Dole?": "stats.ttest_rel(votes.selfLR, votes.DoleLR)[:2]",
    "And by signed ranks?": "stats.wilcoxon(votes.selfLR, votes.DoleLR)[:2]",
    "Do the camps' ages differ by rank?": f"stats.mannwhitneyu({VOTERS})[:2]",
    "Do their ages have one distribution?": f"stats.ks_2samp({VOTERS})[:2]",
    "Does age differ by party?": f"stats.f_oneway({BY_PARTY})[:2]",
    "Does it by rank?": f"stats.kruskal({BY_PARTY})[:2]",
    "Does its variance?": f"stats.levene({BY_PARTY})[:2]",
    "Is the vote related to schooling?": "stats.chi2_contingency(pd.crosstab(votes.vote, votes.educ))[:2]",
    "Did the programme raise grades?": "stats.fisher_exact(pd.crosstab(pupils.PSI, pupils.GRADE))[:2]",
    "Was the vote an even split?": "[stats.binomtest(int(votes.vote.sum()), len(votes)).pvalue]",
    "Is the Nile's flow normal?": "stats.shapiro(nile.volume)[:2]",
    "Does spending on food follow income?": "stats.pearsonr(households.income, households.foodexp)[:2]",
    "Does poverty go with murder?": "stats.spearmanr(states.poverty, states.murder)[:2]",
    "Has the Nile's flow a trend?": "stats.kendalltau(nile.year, nile.volume)[:2]",
    "How skewed and peaked is CO2, which has gaps?": "[air.co2.skew(), stats.kurtosis(air.co2, nan_policy='omit')]",
    "Does CO2 differ in May and October?": (
        "stats.ttest_ind(air.co2[air.week.dt.month == 5], air.co2[air.week.dt.month == 10], nan_policy='omit')[:2]"
    ),
    "What explains the murder rate?": "smf.ols('murder ~ poverty + single + urban', states).fit().params",
    "What are the robust errors?": "smf.ols('foodexp ~ income', households).fit(cov_type='HC3').bse",
    "Do firms differ in investment?": "sm.stats.anova_lm(smf.ols('invest ~ firm + value', firms).fit()).F.dropna()",
    "What predicts a better grade?": "smf.logit('GRADE ~ GPA + TUCE + PSI', pupils).fit(disp=0).params",
    "What predicts visits to a doctor?": "smf.poisson('mdvis ~ idp + physlm + disea', visits).fit(disp=0).params",
    "What is the median line for food?": "smf.quantreg('foodexp ~ income', households).fit(q=0.5).params",
    "And investment, with an effect for each firm?": (
        "smf.mixedlm('invest ~ value + capital', firms, groups='firm').fit().fe_params"
    ),
    "Do young patients survive longer?": "sm.duration.survdiff(hearts.survival, hearts.censors, hearts.age < 45)",
    "Is the Nile's flow stationary?": "sm.tsa.adfuller(nile.volume)[:2]",
    "What flow comes next?": "sm.tsa.ARIMA(nile.volume, order=(1, 0, 0)).fit().forecast(2)",
}


def tables():
    sets = {
        "votes": "anes96",
        "pupils": "spector",
        "nile": "nile",
        "households": "engel",
        "states": "statecrime",
        "air": "co2",
        "firms": "grunfeld",
        "visits": "randhie",
        "hearts": "heart",
    }
    frames = {name: getattr(sm.datasets, source).load_pandas().data for name, source in sets.items()}
    return frames | {"air": frames["air"].rename_axis("week").reset_index()}


def scripted(code, factor=1.0):
    """A model that runs the code, and answers with what it printed, times `factor`, to three digits."""

    def reply(request):
        if request.messages[-1]["role"] != "tool":
            return CallTool("python", {"code": code})
        return "The figures are " + " and ".join(f"{factor * value:.3g}" for value in printed(request.messages[-1]))

    return FakeModel(reply)


def printed(message):
    return [float(value) for value in re.findall(r"^figure: (\S+)$", message["content"], re.MULTILINE)]


def measure(question, expression, frames, cache):
    right = [
        float(value) for value in eval(expression, {"np": np, "pd": pd, "sm": sm, "smf": smf, "stats": stats, **frames})
    ]
    code = f"for value in {expression}:\n    print('figure:', float(value))"
    team = Team([Agent("Analyst", tools=[Python()])], cache=cache)
    began = time.perf_counter()
    with scripted(code) as model:
        run = team.run(question, context=frames)
        seconds, got = time.perf_counter() - began, printed(model.requests[-1].messages[-1])
        replay = team.run(question, context=frames)
    with scripted(code, factor=1.07):
        misquoted = team.run(f"{question} Once more.", context=frames)
    return (
        {
            "same to 9 digits": len(got) == len(right) and np.allclose(got, right, rtol=1e-9, atol=0),
            "same to the last bit": got == right,
            "every number traced": bool(run.numbers) and all(number.source for number in run.numbers),
            "no doubt": not run.doubts,
            "doubted when 7% off": any("No source" in doubt.text for doubt in misquoted.doubts),
            "replayed with no call or code": not replay.usage.calls
            and replay.steps[0].tool_calls[0].status == "replayed",
        },
        seconds,
        run,
    )


def main():
    frames, rows, times = tables(), [], []
    with tempfile.TemporaryDirectory() as cache:
        for question, expression in QUESTIONS.items():
            row, seconds, run = measure(question, expression, frames, cache)
            rows.append(row)
            times.append(seconds)
            if missed := [name for name, held in row.items() if not held]:
                print(f"{question} Missed: {', '.join(missed)}. {run.answer} {run.doubts}", flush=True)
    for name, count in pd.DataFrame(rows).sum().items():
        print(f"{name}: {count} of {len(rows)}")
    print(f"median seconds for a question: {statistics.median(times):.1f}")


if __name__ == "__main__":
    main()
