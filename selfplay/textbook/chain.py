"""Five states and five episodes, on which TD(1) and TD(0) disagree.

S2 was seen once, and that episode paid 12. TD(1) believes it. TD(0) pools what all five episodes
say of S3, and so finds the maximum-likelihood answer.
"""

from selfplay.textbook.findings import Findings, Table
from selfplay.textbook.prediction import Episode, batch_td, maximum_likelihood

PAYS = (1, 2, 0, 1, 10)  # on leaving S1 to S5


def _episodes(*paths: str) -> list[Episode]:
    return [Episode([int(s) - 1 for s in path], [PAYS[int(s) - 1] for s in path]) for path in paths]


SEEN = _episodes("134", "134", "134", "135", "235")
IN_TRUE_PROPORTION = _episodes(*["134", "234"] * 9, "135", "235")


def run(_seed: int) -> Findings:
    estimates = {
        "true": maximum_likelihood(IN_TRUE_PROPORTION, len(PAYS)),
        **{f"TD({lambda_:g})": batch_td(SEEN, len(PAYS), lambda_) for lambda_ in (0, 0.5, 1)},
        "maximum likelihood": maximum_likelihood(SEEN, len(PAYS)),
    }
    rows = [
        {"estimator": name} | {f"S{i}": v for i, v in enumerate(values.tolist(), 1)}
        for name, values in estimates.items()
    ]
    return Findings({"values": Table("The value of each state", rows)})
