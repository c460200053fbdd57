from pathlib import Path

from pathopt.shortcut import Model


def test_training_is_seeded(run):
    for name in ("a.json", "models/b.json"):
        assert run("train", "--queries", 12, "-o", name)[0] == 0
    assert Path("a.json").read_text() == Path("models/b.json").read_text()
    assert Model.load("a.json").output.any()
