import pytest

from searchos_nb.session.briefing import brief

DISAGREEING = [
    ("Lake Orta", "Lake Orta has a maximum depth of 143 m.", "The maximum depth of Lake Orta is 120 m.", "figures"),
    ("How deep is Lake Orta?", "Lake Orta is 143 m deep.", "Lake Orta is only 98 m deep.", "figures"),
    ("Lake Orta depth", "The depth of Lake Orta is 143 metres.", "Lake Orta has a depth of 98 m.", "figures"),
    (
        "solid-state batteries",
        "Solid-state batteries reach an energy density of 400 Wh/kg in production cells.",
        "Engineers measured the energy density of solid-state batteries at 250 Wh/kg.",
        "figures",
    ),
    ("Varn Bridge", "The Varn Bridge opened to traffic in 1932.", "The Varn Bridge was opened in 1937.", "figures"),
    ("Varn Bridge", "The Varn Bridge cost $2 million to build.", "Building Varn Bridge cost $2 billion.", "figures"),
    ("Varn Bridge", "The Varn Bridge cost $2 million to build.", "Building Varn Bridge cost $3 million.", "figures"),
    (
        "heat pumps",
        "Heat pumps work well in freezing weather.",
        "Heat pumps do not work well in freezing weather.",
        "negation",
    ),
    (
        "Does coffee raise blood pressure?",
        "Drinking coffee raises blood pressure in adults.",
        "Coffee doesn't raise blood pressure in adults.",
        "negation",
    ),
    (
        "remote work",
        "Remote work increases the productivity of software teams.",
        "A survey found that remote work reduces productivity in software teams.",
        "opposites",
    ),
    ("固态电池", "固态电池的能量密度已经达到400瓦时每千克。", "固态电池的能量密度只有250瓦时每千克。", "figures"),
    ("固态电池", "固态电池在低温环境下能够正常工作。", "固态电池在低温环境下无法正常工作。", "negation"),
    ("远程办公", "远程办公提高了软件团队的生产效率。", "远程办公降低了软件团队的生产效率。", "opposites"),
]
AGREEING = [
    ("Lake Orta", "Lake Orta has a maximum depth of 143 m.", "The maximum depth of Lake Orta is 143 metres."),
    ("Lake Orta", "Lake Orta has a maximum depth of 143 m.", "The maximum depth of Lake Orta is about 140 m."),
    ("Lake Orta", "Lake Orta has a maximum depth of 143 m.", "Lake Orta has a maximum depth of 469 ft."),
    ("Lake Orta", "Lake Orta has a maximum depth of 143 m.", "Lake Orta has a mean depth of 71 m."),
    ("Lake Orta", "Lake Orta has a depth of 143 m.", "Lake Orta has a depth of more than 100 m."),
    ("Lake Orta", "Lake Orta is 143 m deep.", "Lake Orta is 900 m wide."),
    ("Lake Orta", "Lake Orta drew 40,000 visitors in 2019.", "Lake Orta drew 25,000 visitors in 2020."),
    (
        "Varn Bridge",
        "Work on the steel deck of Varn Bridge started in 1932.",
        "Work on the steel deck of Varn Bridge ended in 1937.",
    ),
    ("lake depth", "The depth of Lake Orta is 143 m.", "The depth of Lake Como is 425 m."),
    ("Varn Bridge", "The Varn Bridge cost $2 billion to build.", "Building Varn Bridge cost $2,000 million."),
    ("heat pumps", "Heat pumps do not burn any fuel indoors.", "Heat pumps are quiet enough for a bedroom."),
    ("heat pumps", "Heat pumps are not safe near open flames.", "Heat pumps are unsafe near open flames."),
    ("heat pumps", "Heat pumps are cheaper than oil boilers.", "Oil boilers are more expensive than heat pumps."),
    ("heat pumps", "Heat pumps run well when the coil is clean.", "Heat pumps do not run well when the coil is iced."),
    ("heat pumps", "Heat pumps cut fuel bills in old houses.", "Heat pumps cut fuel bills in old houses, not noise."),
    ("heat pumps", "Heat pumps lower the bills of most homes.", "Heat pumps raise the value of most homes."),
    ("gas flue", "Most boilers need a separate gas flue.", "There is no separate gas flue in the cabin."),
    ("固态电池", "固态电池不使用易燃的液态电解质。", "固态电池的生产成本仍然很高。"),
    ("固态电池", "固态电池的能量密度已经达到400瓦时每千克。", "目前固态电池的能量密度约为400瓦时每千克。"),
]


@pytest.mark.parametrize(("question", "one", "other", "kind"), DISAGREEING)
def test_a_contradiction_is_found(compare, question, one, other, kind):
    [pair] = compare(question, one, other).itertuples()
    assert ({pair.text, pair.other_text}, pair.kind) == ({one, other}, kind)


@pytest.mark.parametrize(("question", "one", "other"), AGREEING)
def test_sentences_that_can_both_be_true_raise_none(compare, question, one, other):
    assert compare(question, one, other).empty


def test_two_editions_of_a_page_that_differ_in_a_figure_are_both_cited(serve):
    same = [f"Lake Orta {rest}." for rest in ("lies among wooded hills", "drains to the north", "has a single island")]
    same += ["Ferries cross Lake Orta all summer.", "Painters have long loved Lake Orta."]
    serve({f"/{depth}": ("Lake Orta", *same, f"Lake Orta has a maximum depth of {depth} m.") for depth in (143, 120)})
    found = brief("Lake Orta")
    assert found.points.url.nunique() == 1
    assert len(found.disagreements) == 1
    assert len(found.sources) == 2
    assert "## Disagreements" in found.to_markdown()
    assert any("Sources disagree" in note and "120 m" in note and "143 m" in note for note in found.session.notes)
