"""The words by which columns and label values are recognised."""

import re


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


LABEL = _set(
    "label labels y target targets truth true actual actuals obs observed observation outcome "
    "class result response event rlz gt gold status"
)
SURE_LABEL = _set("y target targets truth true actual actuals obs observed gt gold")
SPLIT = _set("test val valid validation holdout")
WEAK_LABEL = _set("default defaulted bad fraud churn churned won win died death survived correct")
SCORE = _set(
    "score scores p prob probs proba probability probabilities pred preds predict predicted "
    "prediction predictions confidence conf pd risk forecast logit logits logodds margin raw yhat "
    "phat hat fitted uncalibrated decision"
)
PREDICTED = _set("pred predict predicted prediction yhat")
CALIBRATED = _set("calibrated recalibrated isotonic calib cal")
SURE_COUNT_NAMES = _set("count counts n_obs nobs n_rows num_rows row_count n_cases")
LIKELY_COUNT_NAMES = _set("n freq rows cases")
COUNT_NAMES = (
    SURE_COUNT_NAMES | LIKELY_COUNT_NAMES | _set("frequency total trials n_total total_count")
)
EVENTS_NAMES = _set(
    "events n_events event_count num_events positives n_positive n_pos successes defaults "
    "n_defaults default_count bads n_bad bad_count deaths"
)
RATE = _set("rate fraction frac proportion share")
WEIGHT_NAMES = _set("sample_weight sample_weights sampling_weight sampling_weights survey_weight")
MAYBE_WEIGHT_NAMES = _set("weight weights w wt wgt")
LOGIT = _set("logit logits logodds odds logprob")
PERCENT = _set("percent pct percentage %")
RAW = _set("margin margins decision")
SUMMARY_OF_SCORES = _set("min max lower upper low high")
TOTAL_NAMES = _set("total totals grand_total sum all overall gesamt summe")
IDENTIFIER = _set("id index idx unnamed fold row")

# Label values whose positive class needs no asking, as (negative, positive).
KNOWN_PAIRS = (
    ("0", "1"),
    ("-1", "1"),
    ("false", "true"),
    ("no", "yes"),
    ("n", "y"),
    ("f", "t"),
    ("negative", "positive"),
    ("neg", "pos"),
    ("falsch", "wahr"),
    ("faux", "vrai"),
)


def words(name: str) -> list[str]:
    """The words in a column name: `elo_prob1` and `eloProb 1` are both elo, prob, 1."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W\d_]+|\d+|%", spaced.casefold())


def mentions(name: str, vocabulary: frozenset[str]) -> bool:
    return not vocabulary.isdisjoint(words(name))


def is_named(name: str, names: frozenset[str]) -> bool:
    return "_".join(words(name)) in names
