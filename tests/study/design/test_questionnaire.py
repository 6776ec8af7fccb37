from itertools import groupby

import pytest

from study.design.questionnaire import read_questionnaire
from study.errors import StudyError


def test_the_bundled_items_follow_the_papers_domains_in_order():
    items = read_questionnaire().items
    assert [(domain, len(list(group))) for domain, group in groupby(i.domain for i in items)] == [
        ("trust", 3),
        ("robot_experience", 2),
        ("education", 3),
        ("teaching_experience", 2),
        ("teaching_style", 8),
        ("personality", 10),
    ]
    assert [item.id for item in items if item.reversed] == ["Q3", "Q19", "Q21", "Q22", "Q23", "Q25"]


def test_a_reversed_item_scores_from_the_other_end():
    plain, _, turned, *_ = read_questionnaire().items
    assert (plain.score(2), turned.score(2)) == (2, 4)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('id = "Q2"', 'id = "q1"', "2 items have the id 'q1'"),
        (
            "\nreversed = true",
            "\nreverse = true",
            "items.3.reverse: unknown key. Did you mean reversed",
        ),
    ],
)
def test_a_mistake_names_its_item(study, old, new, message):
    path = study.questionnaire_file
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(StudyError, match=message):
        study.questionnaire()
