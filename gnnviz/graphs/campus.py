"""A small graph whose edges have times."""

import numpy as np

from gnnviz.graphs.graph import Graph, Labels, Records

SUBJECTS = ("Art", "Biology", "Chemistry", "Drama", "Economics", "French")
TERM_BEGINS, TERM_DAYS = np.datetime64("2024-09-02", "s").astype(float), 100
MESSAGES_A_STUDENT, FOUNDERS = 6, 3
# The chances that a message goes to an old friend, to a friend's friend, within the subject, or to anyone.
HABITS = 0.4, 0.42, 0.16, 0.02


def campus(students: int, seed: int) -> Graph:
    """Messages over a term. Students keep arriving, and mostly meet the friends of their friends."""
    rng = np.random.default_rng(seed)
    subject, count = np.arange(students) % len(SUBJECTS), MESSAGES_A_STUDENT * students
    friends: list[list[int]] = [[] for _ in range(students)]
    ends, arrived = [], 0
    for message in range(count):
        present = min(students, FOUNDERS * len(SUBJECTS) + round(students * message / count))
        sender = arrived if arrived < present else int(rng.integers(present))
        arrived += arrived < present
        own, everyone = friends[sender], np.arange(present)
        theirs = [other for friend in own for other in friends[friend] if other != sender and other not in own]
        mates = everyone[(subject[:present] == subject[sender]) & (everyone != sender)].tolist()
        circle = (own, theirs, mates, np.delete(everyone, sender).tolist())[rng.choice(len(HABITS), p=HABITS)]
        receiver = int(rng.choice(circle or mates))
        if receiver not in own:
            own.append(receiver)
            friends[receiver].append(sender)
        ends.append((sender, receiver))
    times = TERM_BEGINS + np.sort(rng.integers(TERM_DAYS * 86_400, size=count))
    return Graph.from_edges(
        students, ends, labels=Labels(subject, SUBJECTS), records=Records(np.array(ends), times=times)
    )
