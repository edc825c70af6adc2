"""DSPy's optimisers on the model, the split and the test rows of `benchmarks.tuning`. It needs `pip install dspy`.

    python -m benchmarks.tuning_dspy tickets --path tickets.csv --gepa-calls 700
    python -m benchmarks.tuning_dspy orders --rows 60 --gepa-calls 400
    python -m benchmarks.tuning_dspy sums --rows 40

Give GEPA the calls that `tune` took. DSPy's JSON adapter is used, so that its replies are held to a schema as ours are.
"""

import dspy
import numpy as np

from autoswarm_nb.core.base import loop
from autoswarm_nb.core.bulk.map import fields_of
from autoswarm_nb.core.bulk.rows import Rows
from autoswarm_nb.core.data.nearness.words import spelling
from autoswarm_nb.core.evaluation.scoring import Scorer
from autoswarm_nb.core.evaluation.splitting import split_rows
from autoswarm_nb.core.models.local import catalog, server
from autoswarm_nb.core.teams.examples import SHOWN
from benchmarks.tuning import options_and_task


class EmbeddedLM(dspy.LM):
    supports_response_schema = True
    supported_params = frozenset({"response_format"})


def embedded(model_name, **settings):
    source = catalog.find(model_name)
    address = loop.wait(loop.submit(server.server_for(source.path, catalog.CONTEXT_WINDOW).address(source)))
    return EmbeddedLM("openai/local", model_type="chat", api_base=address.api_base, api_key=address.api_key, **settings)


def tf_idf(texts):
    words = sorted({word for text in texts for word in spelling(text).split()})

    def counts(batch):
        return np.array([[spelling(text).split().count(word) for word in words] for text in batch], dtype=np.float32)

    rarity = np.log((1 + len(texts)) / (1 + (counts(texts) > 0).sum(axis=0)))

    def vectors(batch):
        weighed = counts(batch) * rarity
        return weighed / (np.linalg.norm(weighed, axis=1, keepdims=True) + 1e-9)

    return dspy.Embedder(vectors, caching=False)


def main():
    options, task = options_and_task(__doc__, ("--gepa-calls", int))
    rows = Rows(task.rows, task.template)
    split = split_rows(list(rows.tasks()), Scorer(rows, task.expected, task.schema), seed=0)
    kinds = {name: task.schema.model_fields[name].annotation for name in fields_of(task.schema)}
    kinds = kinds or {task.expected: task.schema}
    train, test = (
        [dspy.Example(**record).with_inputs("text") for record in task.rows.iloc[positions].to_dict("records")]
        for positions in (split.search, split.test)
    )
    outputs = {name: (kind, dspy.OutputField()) for name, kind in kinds.items()}
    instructions = task.template.rpartition("\n")[0] or task.brief
    module = dspy.ChainOfThought if options.task == "sums" else dspy.Predict
    program = module(dspy.Signature({"text": (str, dspy.InputField()), **outputs}, instructions))
    lm = embedded(options.model, temperature=0, max_tokens=200)
    dspy.configure(lm=lm, adapter=dspy.JSONAdapter())

    def is_right(example, prediction, *_):
        return all(str(example[name]).casefold() == str(prediction[name]).casefold() for name in kinds)

    def with_feedback(example, prediction, trace=None, pred_name=None, pred_trace=None):
        right = {name: example[name] for name in kinds}
        return dspy.Prediction(score=float(is_right(example, prediction)), feedback=f"The right answer is {right}.")

    vectorizer = tf_idf([f"text: {example.text}" for example in train])
    optimisers = {
        "BootstrapFewShot": lambda: dspy.BootstrapFewShot(metric=is_right).compile(program, trainset=train),
        "KNNFewShot": lambda: dspy.KNNFewShot(SHOWN, train, vectorizer, max_bootstrapped_demos=0).compile(program),
    }
    if options.gepa_calls:
        writer = embedded(options.model, temperature=0.7, max_tokens=300)
        gepa = dspy.GEPA(with_feedback, max_metric_calls=options.gepa_calls, reflection_lm=writer, num_threads=1)
        half = len(train) // 2
        optimisers["GEPA"] = lambda: gepa.compile(program, trainset=train[:half], valset=train[half:])
    for name, optimise in optimisers.items():
        before = len(lm.history)
        score = dspy.Evaluate(devset=test, metric=is_right, num_threads=1, max_errors=len(test))(optimise()).score
        print(f"{name}: {score:.0f}% of {len(test)} rows, {len(lm.history) - before} calls in all", flush=True)


if __name__ == "__main__":
    main()
