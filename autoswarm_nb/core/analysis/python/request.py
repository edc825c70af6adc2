"""Whether a question's own words ask for what SQL cannot compute."""

import re

_STATISTICS = re.compile(
    r"\b(?:statistical(?:ly)?[ ](?:significan\w+|test)|significance|p[- ]values?|confidence[ ]intervals?"
    r"|significant(?:ly)?[ ](?:differ|correlat|associat)\w+|differ\w*[ ]significant(?:ly)?"
    r"|(?:[tzf]|hypothesis|normality|exact|permutation)[- ]tests?|anova|chi[- ]?squared?|mann[- ]whitney|wilcoxon"
    r"|kruskal|shapiro|kolmogorov|normally[ ]distributed|(?:linear|logistic|multiple|poisson)[ ]regression"
    r"|random[ ]forest|k-means|arima|principal[ ]components?|(?:be|by|to|just|than)[ ]chance|significant(?=\?))\b",
    re.IGNORECASE,
)


def asks_for_statistics(task: str) -> bool:
    return _STATISTICS.search(task) is not None
