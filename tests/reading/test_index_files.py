"""Price indices, laid out as their publishers lay them out. The figures are made up."""

import gzip
from datetime import date

import pandas as pd
import polars as pl
import pytest

import comparand as cp
from comparand.reading.index_file import read_index

FIGURES = (100.5, 101.25, 103.0)
MONTHS = (date(2024, 1, 15), date(2024, 2, 15), date(2024, 3, 15))
QUARTERS = (date(2023, 11, 15), date(2024, 2, 15), date(2024, 5, 16))
YEARS = (date(2021, 7, 2), date(2022, 7, 2), date(2023, 7, 2))
REGIONS = (
    "Date,RegionName,AreaCode,AveragePrice,Index,IndexSA,1m%Change,SalesVolume\n"
    "01/01/2024,Leeds,E08,201503,100.5,99,0.1,900\n01/01/2024,York,E06,301503,90,91,-0.1,200\n"
    "01/02/2024,Leeds,E08,203007,101.25,99.5,0.7,800\n01/02/2024,York,E06,301603,91,92,1,210\n"
    "01/03/2024,Leeds,E08,206515,103,99.9,1.7,\n01/03/2024,York,E06,301703,92,93,1,\n"
)
MASTER = (
    "hpi_type,frequency,place_name,place_id,yr,period,index_nsa,index_sa\n"
    "traditional,monthly,Pacific,DV,2024,1,100.5,7\ntraditional,monthly,Pacific,DV,2024,2,101.25,8\n"
    "traditional,monthly,Pacific,DV,2024,3,103,9\n"
    'traditional,quarterly,"Akron, OH",10420,2023,4,100.5,1\n'
    'traditional,quarterly,"Akron, OH",10420,2024,1,101.25,2\n'
    'traditional,quarterly,"Akron, OH",10420,2024,2,103,3\n'
)
ACROSS = (
    "freq,unit,geo\\TIME_PERIOD\t2023-Q3 \t2023-Q4 \t2024-Q1 \t2024-Q2 \n"
    "Q,I15_Q,DE\t: \t100.5 \t101.25 \t103 p\nQ,I15_Q,FR\t90 \t91 \t92 \t: \n"
)
FILES = {
    "FRED": (
        "observation_date,CSUSHPINSA\n2023-12-01,.\n2024-01-01,100.500\n2024-02-01,101.250\n"
        "2024-03-01,103.000\n2024-04-01,\n",
        MONTHS,
    ),
    "FRED, quarterly": (
        "DATE,USSTHPI\n2023-10-01,100.5\n2024-01-01,101.25\n2024-04-01,103\n",
        QUARTERS,
    ),
    "FRED, yearly": ("DATE,ATNHPI\n2021-01-01,100.5\n2022-01-01,101.25\n2023-01-01,103\n", YEARS),
    "ends of quarters": (
        "day,level\n2023-12-31,100.5\n2024-03-31,101.25\n2024-06-30,103\n",
        QUARTERS,
    ),
    "FHFA": ("state,yr,qtr,index\nWA,2023,4,100.5\nWA,2024,1,101.25\nWA,2024,2,103\n", QUARTERS),
    "FHFA, no header": ("WA,2023,4,100.5\nWA,2024,1,101.25\nWA,2024,2,103\n", QUARTERS),
    "FHFA, yearly": (
        "HPI for counties\n\nFIPS code,Year,Annual Change (%),HPI,HPI with 2000 base\n"
        "53033,2021,.,100.5,50\n53033,2022,0.7,101.25,51\n53033,2023,1.7,103,52\n",
        YEARS,
    ),
    "FHFA, a division": (MASTER, MONTHS, "Pacific", "index_nsa"),
    "FHFA, a city": (MASTER, QUARTERS, "index_nsa", "akron, oh"),
    "Land Registry": (REGIONS, MONTHS, "Leeds"),
    "ONS": (
        '"Title","House prices"\n"CDID","ABCD"\n"Unit","Index"\n"Release date","19-06-2024"\n'
        '"Important notes",""\n"2022","95"\n"2023","98"\n"2023 Q4","99"\n"2024 Q1","101.6"\n'
        '"2024 JAN","100.5"\n"2024 FEB","101.25"\n"2024 MAR","103"\n',
        MONTHS,
    ),
    "Eurostat": (
        "DATAFLOW,LAST UPDATE,unit,geo,TIME_PERIOD,OBS_VALUE,OBS_FLAG\n"
        "ESTAT,03/10/24 11:00:00,I15_Q,DE:Germany,2023-Q4,100.5,\n"
        "ESTAT,03/10/24 11:00:00,I15_Q,FR:France,2023-Q4,90,\n"
        "ESTAT,03/10/24 11:00:00,I15_Q,DE:Germany,2024-Q1,101.25,\n"
        "ESTAT,03/10/24 11:00:00,I15_Q,DE:Germany,2024-Q2,103,p\n",
        QUARTERS,
        "Germany",
    ),
    "Eurostat, across": (ACROSS, QUARTERS, "DE"),
    "newest first": ("TIME,Value\n2024M03,103\n2024M02,101.25\n2024M01,100.5\n", MONTHS),
    "German": (
        "Häuserpreisindex 2015=100\nStand: 01.09.2024\nJahr;Quartal;Index\n2023;4. Quartal;100,5\n"
        "2024;1. Quartal;101,25\n;2. Quartal;103,0\n;3. Quartal;...\nQuelle: Amt\n",
        QUARTERS,
    ),
    "months by name": ("Year,Month,HPI\n2024,Jan,100.5\n2024,Feb,101.25\n2024,Mar,103\n", MONTHS),
    "months by number": ("Year,Month,HPI\n2024,1,100.5\n2024,2,101.25\n2024,3,103\n", MONTHS),
    "month first": ("Month,HPI\n1/1/2024,100.5\n2/1/2024,101.25\n3/1/2024,103\n", MONTHS),
    "short years": ("Month,HPI\nJan-24,100.5\nFeb-24,101.25\nMar-24 [p],103\n", MONTHS),
}


def written(tmp_path, text):
    (path := tmp_path / "index.csv").write_text(text, "utf-8")
    return path


@pytest.mark.parametrize("name", FILES)
def test_a_download_is_read(tmp_path, name):
    text, middles, *series = FILES[name]
    index = read_index(written(tmp_path, text), series)
    assert index.figures == FIGURES
    assert all(abs(a - b).days <= 1 for a, b in zip(index.dates, middles, strict=True))


def test_figures_that_look_like_years(tmp_path):
    assert read_index(written(tmp_path, "year,hpi\n2021,1990\n2022,2050\n")).figures == (1990, 2050)


def test_other_formats_and_frames(tmp_path):
    frame = pl.DataFrame({"month": [day.replace(day=1) for day in MONTHS], "hpi": FIGURES})
    frame.write_excel(tmp_path / "index.xlsx")
    frame.write_parquet(tmp_path / "index.parquet")
    (tmp_path / "index.csv.gz").write_bytes(gzip.compress(frame.write_csv().encode()))
    series = pd.Series(FIGURES, pd.period_range("2024-01", periods=3, freq="M"))
    for source in (*tmp_path.iterdir(), frame, frame.to_pandas(), series, series.to_timestamp()):
        assert read_index(source)[1:3] == (MONTHS, FIGURES)


@pytest.mark.parametrize(
    ("text", "series", "message"),
    [
        (REGIONS, (), "'RegionName' has 'Leeds' and 'York'.*index_series='Leeds'"),
        (REGIONS, ["Leed"], "Did you mean 'Leeds'"),
        (REGIONS, ["Leeds", "1m%Change"], "are changes"),
        (REGIONS, ["Leeds", "AreaCode"], "holds no figures"),
        (REGIONS, ["Index", "IndexSA"], "names two columns"),
        (MASTER, ["Pacific"], "'index_nsa' and 'index_sa'.*index_series="),
        (ACROSS, (), "several series"),
        ("month,North,South\n2024-01,100,90\n2024-02,101,92\n", (), "'North' and 'South'"),
        ("month,hpi\n2024-01,100\n2024-01,101\n2024-02,102\n", (), "several figures for 2024-01"),
        ("DATE,CSUSHPINSA_PC1\n2024-01-01,6.1\n2024-02-01,6.2\n", (), "are changes"),
        ("unit,time,value\nRCH_A,2024-Q1,6.1\nRCH_A,2024-Q2,6.2\n", (), "are changes"),
        ("month,hpi\n2024-01,6.1\n2024-02,6.5\n2024-03,5.9\n", (), "look like percentage changes"),
        ("month,hpi\n2024-01,0.4\n2024-02,-0.2\n", (), "2024-02.*is -0.2"),
        ("month,hpi\n2024-01,100\n2024-02,0\n2024-03,101\n", (), "leave it empty"),
        ("month,hpi\n2024-01,250\n2024-02,100\n2024-03,101\n", (), "leap from 250 to 100"),
        ("month,hpi\n2024-01,100\n2024-02,.\n", (), "two figures or more"),
        ("town,hpi\nLeeds,100\nYork,101\n", (), "no column of periods"),
        ("month,hpi\n", (), "no column of periods"),
        ("", (), "is empty"),
    ],
)
def test_what_is_unclear_is_refused(tmp_path, text, series, message):
    with pytest.raises(cp.ComparandError, match=message):
        read_index(written(tmp_path, text), series)
