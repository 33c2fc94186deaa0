"""Why a row is excluded, a cell made missing, or a column left out."""

from enum import StrEnum


class Excluded(StrEnum):
    DROPPED = "named to be dropped"
    UNWANTED = "not among the rows asked for"
    REPLACED = "replaced by a later record"
    NO_PRICE = "no price"
    NOMINAL = "a nominal price"
    SHIFTED = "its cells are shifted into the wrong columns"
    NOT_A_HOME = "not a home"
    LAND = "land with no home on it"
    NO_BUILDING = "the joined table has no building for it"
    REJECTED = "marked as not a valid sale"
    DUPLICATE = "a duplicate of an earlier row"
    BUILDING = "a further building, counted with its parcel's main one"
    SEVERAL_LOTS = "one price for several lots of a deed"
    BULK = "one price for several homes, far above the usual for one"
    TOTAL = "the total of the rows above"


class Repair(StrEnum):
    UNREADABLE = "cannot be read"
    AREA = "an impossible area"
    POSITION = "an impossible position"
    YEAR = "an impossible year"
    DATE = "an impossible date"
    STRAY_DATE = "a date far from all the others"
    CODE = "a code for not known"


class LeftOut(StrEnum):
    PROTECTED = "about people, as race, religion, family or income are"
    PERSON = "a person's name or contact"
    FROM_PRICE = "computed from the price"
    OTHER_PRICE = "another price, or someone's estimate of it"
    MONEY = "money that follows the price, as a loan, a tax or an assessment does"
    VALIDITY = "says whether the sale is valid"
    OF_THE_SALE = "describes the sale, not the home"
    SALE_DATE = "repeats the date of the sale"
    REFERENCE = "a reference number"
    ROW_NUMBER = "a row number"
    ADDRESS = "an address"
    WEB_ADDRESS = "a web address"
    FREE_TEXT = "free text, or a different label in nearly every row"
    EMPTY = "empty"
    CONSTANT = "the same in every row"
    INGREDIENT = "used in a derived attribute"
    NAMED = "named to be left out"
