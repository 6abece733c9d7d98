import pandas as pd
import pytest

from soundscene.reports import plots


def confusion(*labels):
    table = pd.DataFrame({"label": labels, "predicted": labels})
    return plots.confusion(table, list(labels), "title")


@pytest.mark.filterwarnings("error")  # matplotlib warns of each letter that it draws as a box
@pytest.mark.parametrize(
    "names", [("公園", "駅前"), ("парк", "метр"), ("\U00010a60", "\U00010a61")]
)
def test_names_in_any_script_can_be_told_apart(names):
    assert confusion(names[0], "bus") != confusion(names[1], "bus")


def test_japanese_needs_no_font_of_the_system(capsys):
    confusion("公園", "バス")
    assert not capsys.readouterr().err
