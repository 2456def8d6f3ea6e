"""A unit that code does not read raises a doubt, wherever it stands."""

import pytest

from searchos_nb.values import Column, Doubt, read


@pytest.mark.parametrize(
    ("text", "label", "name", "word"),
    [
        ("9 stone", "Mass", "Mass (kg)", "stone"),
        ("9 (stone)", "Mass", "Mass (kg)", "stone"),
        ("9-stone", "Mass", "Mass (kg)", "stone"),
        ("9  fathoms", "Depth", "Depth (m)", "fathoms"),
        ("9 (lb)", "Mass (kg)", "Mass (kg)", "lb"),
        ("9 [lb]", "Mass", "Mass (kg)", "lb"),
        ("9 net tons", "Mass", "Mass (kg)", "tons"),
        ('9"', "Width", "Width (cm)", '"'),
        ("9 (million)", "Sales", "Sales", "million"),
        ("9", "Mass (st)", "Mass (kg)", "st"),
        ("9", "Depth in fathoms", "Depth (m)", "fathoms"),
        ("9", "course_furlongs", "Course (km)", "furlongs"),
        ("9 kg", "Mass", "Mass (stone)", "stone"),
        ("9", "Height (cm)", "Height in hands", "hands"),
    ],
)
def test_a_unit_that_is_not_read_is_a_doubt_that_names_it(text, label, name, word):
    with pytest.raises(Doubt, match=f'"{word}"'):
        read(text, Column(name, "number"), label=label)


@pytest.mark.parametrize(
    ("text", "label", "name"),
    [
        ("9 (empty)", "Mass", "Mass (kg)"),
        ("9 (kg)", "Mass", "Mass (kg)"),
        ("9 [g]", "Mass", "Mass (kg)"),
        ("9 years", "Age (min)", "Age (min)"),
        ("9 months", "Min term", "Min term"),
        ("9 in total", "Length", "Length (m)"),
        ("9 (highest point)", "Height", "Height (m)"),
        ('9"', "Width", "Width (in)"),
        ('"9"', "Width", "Width (cm)"),
        ("9", "Mass (net)", "Mass (kg)"),
        ("9", "Mass (kgs)", "Mass (kg)"),
        ("9", "Mass (fathoms)", "Mass (kg)"),
        ("9", "Stone mass", "Mass (kg)"),
        ("9", "highest_point", "Height (m)"),
        ("9", "Mass (stone)", "Mass (stone)"),
        ("9 kg", "Mass (stone)", "Mass (kg)"),
        ("9 (exact)", "Mass", "Mass (kg)"),
    ],
)
def test_a_word_that_is_no_other_unit_leaves_the_figure_alone(text, label, name):
    assert read(text, Column(name, "number"), label=label).data == 9
