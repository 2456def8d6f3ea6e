import pytest

from searchos_nb.values import Column
from searchos_nb.values.periods import period_conflict


@pytest.mark.parametrize(
    ("description", "refused"),
    [("As given in the 2020 World Yearbook", False), ("2020 年版所列数值", False), ("the figure for 2020", True)],
)
def test_the_year_of_a_source_is_not_the_year_of_its_figures(description, refused):
    assert bool(period_conflict(Column("Irrigated land", "number", description=description), "(2012)")) == refused
