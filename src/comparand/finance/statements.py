"""Reading financial statements, or ready-made ratios."""

import polars as pl

from comparand.errors import ComparandError
from comparand.reading.headers import Synonyms
from comparand.reading.parsing import dates, numbers
from comparand.reading.tables import Kind, Sheet
from comparand.text import listing

_NAMES = {
    "company": "company,company name,name,developer,ticker,ticker symbol,公司,公司名称,企业名称,证券简称",
    "period": "period,period ending,period end,year,fiscal year,date,报告期,年份,会计期间",
}
ITEMS = {
    "total_assets": "assets,资产总计,总资产,资产总额",
    "total_liabilities": "负债合计,总负债,负债总额",
    "equity": "total equity,shareholders equity,stockholders equity,net assets,"
    "所有者权益合计,股东权益合计,所有者权益,净资产",
    "current_assets": "total current assets,流动资产合计,流动资产",
    "current_liabilities": "total current liabilities,流动负债合计,流动负债",
    "inventory": "inventories,存货",
    "cash": "cash and cash equivalents,cash and equivalents,货币资金,现金及现金等价物",
    "advance_receipts": "contract liabilities,advances from customers,customer deposits,预收款项,预收账款,合同负债",
    "short_term_debt": "short term borrowings,current debt,short term debt / current portion of long term debt,"
    "短期借款,短期债务",
    "long_term_debt": "long term borrowings,non current debt,长期借款,长期债务",
    "ebit": "earnings before interest and tax,earnings before interest and taxes,息税前利润",
    "interest_expense": "finance costs,利息费用,利息支出",
    "operating_cash_flow": "net cash flow operating,cash flow from operations,经营活动产生的现金流量净额,经营现金流",
}
# Each ready-made ratio's names, and the median above which its column must be in percent.
READY = {
    "current": ("current ratio,流动比率", 20),
    "quick": ("quick ratio,速动比率", 10),
    "cash_ratio": ("现金比率", 5),
    "cash_flow": ("cash flow ratio,operating cash flow ratio,现金流动负债比", 3),
    "liabilities_to_assets": ("debt to assets,debt ratio,liability to asset ratio,资产负债率", 3),
    "net_gearing": ("net gearing ratio,gearing,net debt to equity,净负债率", 12),
    "interest_cover": ("interest coverage,interest coverage ratio,利息保障倍数", 1e9),
    "adjusted_liabilities": (
        "liabilities to assets ex advances,liabilities to assets excluding advance receipts,"
        "adjusted liabilities to assets,剔除预收款后的资产负债率",
        3,
    ),
    "cash_to_short_debt": ("cash to short term debt,现金短债比", 30),
}


def read_statements(sheet: Sheet) -> tuple[pl.DataFrame, list[str]]:
    """`company`, `period` and every item, or else every ready-made ratio as `given <name>`; and notices."""

    def headers(table: dict[str, str]) -> dict[str, str | None]:
        return {
            name: sheet.find(None, Synonyms((name, *spellings.split(","))))
            for name, spellings in table.items()
        }

    items, names = headers(ITEMS), headers(_NAMES)
    has_statements = items["total_assets"] is not None
    ready = headers({name: spellings for name, (spellings, _) in READY.items()})
    ready = dict.fromkeys(ready) if has_statements else ready
    if not has_statements and not any(ready.values()):
        raise ComparandError(
            f"{sheet.source} has neither statements nor ratios. It needs columns such as "
            f"{listing(list(ITEMS), 13)}; or ratios such as current_ratio and net_gearing."
        )
    wanted: dict[str, tuple[str | None, Kind]] = {
        name: (header, "text") for name, header in names.items()
    }
    wanted |= {name: (header, "number") for name, header in items.items()}
    wanted |= {f"given {name}": (header, "number") for name, header in ready.items()}
    table, repairs = sheet.read(wanted)
    notices = [
        f"Row {row}: {column} {value!r} cannot be read, so it counts as missing."
        for row, column, value, _ in repairs.head(5).rows()
    ]
    for name, header in ready.items():
        column = table[f"given {name}"]
        if header and (
            "%" in header
            or sheet.profile.sample(header).str.contains("%").any()
            or (column.abs() > READY[name][1]).sum() > column.count() / 2
        ):
            table = table.with_columns(column / 100)
            notices.append(f"{header} is read as a percentage.")
    row = pl.int_range(1, pl.len() + 1)
    table = table.with_columns(
        pl.col("company").fill_null(pl.format("row {}", row)), pl.col("period").fill_null("")
    )
    if len(twice := table.filter(pl.struct("company", "period").is_duplicated())):
        raise ComparandError(
            f"{sheet.source} has two rows for {twice['company'][0]} {twice['period'][0]}. Keep one per period."
        )
    text = numbers.tidy(table["period"])
    return table.sort("company", dates.parse(text, dates.is_day_first(text)), "period"), notices
