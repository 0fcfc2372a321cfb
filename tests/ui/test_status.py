import gnnviz
from gnnviz.ui.views.status import status_part


def test_the_status_is_sent_again_when_the_first_snapshot_arrives(karate):
    trained = gnnviz.train(karate, epochs=1)
    run = gnnviz.Run(karate, trained.spec)
    run.device = trained.device  # a poll can fall between this and the snapshot
    preparing = status_part(run).version
    run.snapshot = trained.snapshot
    assert status_part(run).version != preparing


def test_a_score_on_a_handful_of_items_says_so(karate):
    def message(graph):
        return status_part(gnnviz.train(graph, "gae", epochs=1)).build()["status"]["message"]

    assert message(gnnviz.load("cycle", nodes=8)).endswith("The test score rests on only 2 items.")
    assert "rests on" not in message(karate)
