"""Which rows are market sales of one home: each step of screening, inferred if need be and then applied."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from comparand.arrays import Flags, Floats, Ints
from comparand.decisions import Decision
from comparand.errors import ComparandError
from comparand.options import names
from comparand.reading import conditions
from comparand.reading.headers import lookup, require
from comparand.reading.inference import deeds, uses, validity
from comparand.reading.inference.evidence import Evidence
from comparand.reading.inference.ids import ids_name_buildings
from comparand.reading.inference.kinds import find_kinds, unread_kinds
from comparand.reading.inference.leaks import may_be_money
from comparand.reading.inference.nominal import find_nominal
from comparand.reading.inference.pilot import Pilot, deviation
from comparand.reading.reasons import Excluded, LeftOut
from comparand.reading.recipe import ADJACENT, NONE, Recipe
from comparand.reading.screening import buildings, price_levels
from comparand.reading.screening.repeats import Repeats
from comparand.reading.screening.rows import Verdicts, flags, named_rows

FEWEST_TO_JUDGE = 15


class Sifting:
    """After `run`, the recipe states every key that was inferred, and the decisions say why."""

    def __init__(self, evidence: Evidence, recipe: Recipe, counters: set[str]) -> None:
        """`counters` are the columns that only number the rows."""
        self.evidence, self.recipe, self.counters = evidence, recipe, counters
        self.table, self.facts = evidence.table, evidence.facts
        self.verdicts = Verdicts(len(self.facts))
        self.refusals = Verdicts(len(self.facts))
        """Why a row is no home that can be valued, whatever its price."""
        self.decisions: list[Decision] = []
        self._found: dict[conditions.Condition, Flags] = {}
        has_ids = evidence.roles.id is not None and evidence.roles.id not in counters
        self.ids_are_shared = has_ids and ids_name_buildings(self.facts)
        self._ids_name_homes = has_ids and not self.ids_are_shared

    def run(self, positions: Ints, rows_read: int, shifted: Flags) -> None:
        """`positions` are the rows' places among all those read. The facts gain their `refusal`."""
        verdicts, prices = self.verdicts, self.facts["price"]
        dropped, spared = (
            named_rows(getattr(self.recipe, name), rows_read, name)[positions]
            for name in ("drop_rows", "keep_rows")
        )
        verdicts.exclude(dropped, Excluded.DROPPED)
        verdicts.exclude(~self.evidence.wanted, Excluded.UNWANTED)
        verdicts.exclude(flags(prices.is_null()), Excluded.NO_PRICE)
        verdicts.exclude(flags(prices <= 0), Excluded.NOMINAL)
        verdicts.spared = self.refusals.spared = spared
        if not self.recipe.as_is and verdicts.kept.any():
            self._screen(shifted)
        self.facts = self.facts.with_columns(refusal=self.refusals.reasons())

    def excluded(self) -> pl.DataFrame:
        """`row` and `reason`. It is an error if that is every row."""
        gone = np.flatnonzero(~self.verdicts.kept)
        reasons = self.verdicts.reasons(gone)
        if len(gone) == len(self.facts):
            tally = "; ".join(f"{why} ({n:,})" for why, n in reasons.value_counts(sort=True).rows())
            raise ComparandError(
                f"No row of {self.evidence.profile.raw.source} is a usable sale: {tally}."
            )
        return pl.DataFrame([self.facts["row"].gather(gone), reasons])

    def _screen(self, shifted: Flags) -> None:
        verdicts, evidence = self.verdicts, self.evidence
        if self.recipe.revisions:
            references = self.table[self._name(self.recipe.revisions)]
            verdicts.exclude(
                flags(references.is_not_null() & ~references.is_last_distinct()), Excluded.REPLACED
            )
        if "home_type" not in self.recipe.complete:
            self.decisions += unread_kinds(evidence, self._settled("home_type"))
        self._add(
            "home_type", find_kinds(evidence, self._settled("home_type"), self._meets("home_type"))
        )
        is_home = self._meets("home_type")
        is_priced = verdicts.kept
        is_nominal = self._nominal(is_priced & is_home)
        verdicts.exclude(is_nominal, Excluded.NOMINAL)
        for tally in (verdicts, self.refusals):
            tally.exclude(shifted, Excluded.SHIFTED)
            tally.exclude(~is_home, Excluded.NOT_A_HOME)
        self._reject(is_priced & is_home, is_nominal)
        self._repeats(is_priced & ~is_nominal, is_home)
        prices = self.facts["price"]
        if len(prices) > 5 and prices[-1] and abs(2 * prices[-1] / (prices.sum() or 1) - 1) < 1e-6:
            verdicts.exclude(np.array([len(prices) - 1]), Excluded.TOTAL)

    @cached_property
    def left_out_by_name(self) -> dict[str, LeftOut]:
        sample = self.evidence.sample
        reasons = {c.name: uses.by_name(c, sample[c.name]) for c in self.evidence.spare}
        counted = dict.fromkeys(self.counters, LeftOut.ROW_NUMBER)
        return counted | {name: reason for name, reason in reasons.items() if reason}

    @cached_property
    def pilot(self) -> Pilot:
        """Fitted on the sales that are left when it is first needed."""
        rows = np.flatnonzero(self.verdicts.kept)
        some = rows[:: 1 + len(rows) // 1000]
        sample, prices = self.table[some], self.facts["price"].gather(some)
        attributes = [
            column.name
            for column in self.evidence.spare
            if column.name not in self.left_out_by_name
            and not validity.is_about_the_sale(column.header)
            and not may_be_money(sample[column.name], prices)
        ]
        return Pilot.fit(self.table, self.facts, rows, attributes)

    def _state(self, **keys: Any) -> None:
        self.recipe = replace(self.recipe, **keys)

    def _name(self, given: str) -> str:
        return require(given, self.table.columns, self.evidence.profile.raw.source)

    def _conditions(self, key: str) -> list[conditions.Condition]:
        return conditions.parsed(getattr(self.recipe, key), self.evidence.profile)

    def _settled(self, key: str) -> set[str]:
        """The headers on which no condition is to be inferred."""
        headers = self.evidence.profile.raw.cells.columns
        return set(
            filter(None, (lookup(condition.column, headers) for condition in self._conditions(key)))
        )

    def _add(self, key: str, found: Iterable[Decision]) -> None:
        if key not in self.recipe.complete:
            decisions = list(found)
            self.decisions += decisions
            self._state(**{key: (*getattr(self.recipe, key), *(d.subject for d in decisions))})

    def _reject(self, homes: Flags, is_nominal: Flags) -> None:
        evidence, settled = self.evidence, self._settled("valid")

        def apply(found: Iterable[Decision]) -> Flags:
            self._add("valid", found)
            is_valid = self._meets("valid")
            self.verdicts.exclude(~is_valid, Excluded.REJECTED)
            return homes & is_valid

        judged = apply(self._telling(validity.by_words(evidence, settled)))
        if "valid" in self.recipe.complete or self.verdicts.kept.sum() < FEWEST_TO_JUDGE:
            return
        # Each column is judged on the sales that those before it have left.
        for column in (column for column in evidence.spare if column.header not in settled):
            if found := list(
                validity.by_prices(evidence, column, judged, is_nominal, lambda: self.pilot)
            ):
                judged = apply(found)

    def _telling(self, found: Iterable[Decision]) -> Iterator[Decision]:
        """Those that reject a row which none before them does, the most readable first."""
        is_valid, profile = self._meets("valid"), self.evidence.profile
        for decision in sorted(found, key=lambda decision: not decision.subject.isascii()):
            met = self._met(*conditions.parsed([decision.subject], profile))
            if (is_valid & ~met).any():
                is_valid = is_valid & met
                yield decision

    def _meets(self, key: str) -> Flags:
        met = np.ones(len(self.facts), bool)
        for condition in self._conditions(key):
            met &= self._met(condition)
        return met

    def _met(self, condition: conditions.Condition) -> Flags:
        if condition not in self._found:
            self._found[condition] = flags(condition.met(self.evidence.profile))
        return self._found[condition]

    def _nominal(self, homes: Flags) -> Flags:
        rows = np.flatnonzero(homes)
        if not len(rows):
            return np.zeros(len(homes), bool)
        rows = rows[:: 1 + len(rows) // price_levels.SAMPLE_SIZE]
        facts = self.facts.select("date", "price", "area")
        usual = price_levels.UsualPrices.of(sample := facts[rows])
        if (share := self.recipe.nominal) is None:
            share, decision = find_nominal(usual.shares(sample))
            self.decisions.append(decision)
            self._state(nominal=share)
        return usual.at_most(share, facts)

    def _repeats(self, among: Flags, is_home: Flags) -> None:
        self._infer_repeats(is_home)
        recipe, roles = self.recipe, self.evidence.roles
        repeats = Repeats.of(self.table, self.facts, among, self._ids_name_homes)

        def exclude(positions: Ints, reason: Excluded) -> None:
            nonlocal repeats
            self.verdicts.exclude(positions, reason)
            repeats = repeats.without(positions) if len(positions) else repeats

        if recipe.duplicates:
            has_id = roles.id is not None and roles.id not in self.counters
            exclude(repeats.copies(self.counters, has_id), Excluded.DUPLICATE)
        if recipe.buildings and len(found := repeats.buildings(is_home)):
            self._merge(found)
            further = found.filter(pl.col("position") != pl.col("main"))["position"].to_numpy()
            self.refusals.exclude(further, Excluded.BUILDING)
            exclude(further, Excluded.BUILDING)
        if recipe.duplicates and self._ids_name_homes:
            exclude(repeats.sold_again(is_home), Excluded.DUPLICATE)
        if recipe.deed:
            lots = [self._name(name) for name in recipe.lots or ()]
            several, again = repeats.on_deeds(recipe.deed, lots, is_home)
            exclude(several, Excluded.SEVERAL_LOTS)
            exclude(again, Excluded.DUPLICATE)
        if recipe.bulk and self.verdicts.kept.sum() >= FEWEST_TO_JUDGE:
            homes = repeats.only(is_home[repeats.rows["position"]])
            block = self._name(recipe.block) if recipe.block else None
            exclude(homes.in_bulk(block, self._judge), Excluded.BULK)

    def _infer_repeats(self, is_home: Flags) -> None:
        recipe, evidence = self.recipe, self.evidence
        deed = [
            n if n == ADJACENT else self._name(n) for n in names(recipe.deed, self.table.columns)
        ]
        is_open = not deed and "deed" not in recipe.complete
        if is_open and (decision := deeds.find_deed(evidence, pl.Series(is_home))):
            self.decisions.append(decision)
            deed = [decision.subject]
        block = deeds.find_block(evidence) if recipe.block is None else None
        inferred = {
            "duplicates": (
                True,
                "identical rows are one sale, if an id, an address or a deed names it",
            ),
            "buildings": (
                self._ids_name_homes,
                "whether the rows of one parcel in one sale are one home",
            ),
            "bulk": (True, "one date and price for several homes, far above the usual for one"),
            "block": (
                block.name if block else NONE,
                "where to look for such sales; else by coordinates",
            ),
            "lots": (
                deeds.find_lots(evidence) if deed else [],
                "one home may be listed once for each lot",
            ),
        }
        for key, (value, reason) in inferred.items():
            if getattr(recipe, key) is None:
                self._state(**{key: value})
                self.decisions.append(Decision(key, str(value), "", reason))
        self._state(deed=deed)

    def _merge(self, found: pl.DataFrame) -> None:
        roles = self.evidence.roles
        self.table = buildings.merged(self.table, found, roles.area)
        if roles.area:
            self.facts = self.facts.with_columns(area=self.table[roles.area])

    def _judge(self, positions: Ints) -> tuple[Floats, float]:
        residuals = self.pilot.residuals(self.table[positions], self.facts[positions])
        return residuals, deviation(self.pilot.own_residuals)
