"""Headers of two rows."""

import pytest

from betabern import InputError

SITES = "A,1,0,2 / B,0,3,1"
TREES = "oak,1,0,2,0 / elm,0,3,1,1"


@pytest.mark.parametrize(
    "header",
    [
        "site,Carex,Carex,Poa / ,nigra,flava,nigra",
        "site,Carex,,Poa / ,nigra,flava,nigra",
        "Spring survey / ,Carex,,Poa / site,nigra,flava,nigra",
        "genus,Carex,Carex,Poa / species,nigra,flava,nigra",
        ",Carex,Carex,Poa / ,nigra,flava,nigra / site,,,",
    ],
)
def test_genus_above_species(read, header):
    data = read(f"{header} / {SITES}")
    assert list(data.units) == ["A", "B"]
    assert sorted(data.features) == ["Carex flava", "Carex nigra", "Poa nigra"]


@pytest.mark.parametrize(
    "header",
    [
        "species,North,,South, / ,2020,2021,2020,2021",
        ",North,North,South,South / species,2020,2021,2020,2021",
        "site,North,North,South,South / year,2020,2021,2020,2021",
    ],
)
def test_site_above_year(read, header):
    data = read(f"{header} / {TREES}")
    assert list(data.units) == ["North 2020", "North 2021", "South 2020", "South 2021"]
    assert data.matrix.sum() == 5


def test_a_row_that_tells_the_columns_apart_stands_alone(read):
    data = read(f",Trees,,Shrubs / site,oak,elm,box / {SITES}")
    assert sorted(data.features) == ["box", "elm", "oak"]
    assert read(f",Trees,,Shrubs / site,oak,elm,oak / {SITES}", header=2).n_features == 2


def test_species_above_years_is_refused(read):
    with pytest.raises(InputError, match=r"header of two rows.*one row for each 'site' and time"):
        read("site,oak,,elm, / ,2020,2021,2020,2021 / A,1,0,2,0 / B,0,3,1,1")
