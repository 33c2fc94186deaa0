"""What a description or an address adds to the log price: the sum of its tokens' effects.

    effect = sum over its tokens t of x[t] * coefficient[t]  -  centre

For a description, x[t] is the word's weight over a length that grows with the text's, so that one
word more says less in a long text. For an address it is one.
"""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from comparand.arrays import Flags, Floats, Ints
from comparand.schema import Stored
from comparand.valuation.inputs.encoding import Encoded
from comparand.valuation.inputs.tokens import FAMILY_BITS, PLACE, Tokens


@dataclass(frozen=True)
class Vocabulary:
    codes: Annotated[Ints, Stored("codes", "token")]
    """Sorted."""
    weights: Annotated[Floats, Stored("weights", "token")]
    usual_size: Annotated[float | None, Stored("usual_size")]
    """A typical text's sum of squared weights. None where the length is not allowed for."""

    def entries(self, tokens: Tokens) -> tuple[Flags, Ints, Floats]:
        """Which of the pairs have a known token; and for those, its column and x."""
        columns = np.minimum(np.searchsorted(self.codes, tokens.codes), len(self.codes) - 1)
        known = self.codes[columns] == tokens.codes
        homes, x = tokens.homes[known], self.weights[columns[known]].astype(float)
        if self.usual_size:
            x /= np.sqrt((np.bincount(homes, x * x)[homes] + self.usual_size) / 2)
        return known, columns[known], x


@dataclass(frozen=True)
class Text:
    name: Annotated[str, Stored("name")]
    vocabulary: Annotated[Vocabulary, Stored("vocabulary")]
    coefficients: Annotated[Floats, Stored("coefficients", "fold, token")]
    centres: Annotated[Floats, Stored("centres", "fold")]
    variance: Annotated[float, Stored("variance")]
    """Of the effect between neighbours, which is the doubt left where the text is not known."""
    family_variances: Annotated[Floats, Stored("family_variances", "family")]
    """Of one token's effect."""

    def effects(self, tokens: Tokens) -> Floats:
        """(home, fold). NaN for a home with no token that the sales have."""
        known, columns, x = self.vocabulary.entries(tokens)
        homes = tokens.homes[known]
        sums = [np.bincount(homes, x * row[columns], tokens.count) for row in self.coefficients]
        is_known = np.bincount(homes, minlength=tokens.count)[:, None] > 0
        return np.where(is_known, np.transpose(sums) - self.centres, np.nan).astype(np.float32)

    def novelty(self, tokens: Tokens) -> Floats:
        """(home, fold): the summed variance of its tokens of which that fold has learned nothing."""
        known, columns, _ = self.vocabulary.entries(tokens)
        variances = self.family_variances[tokens.codes >> FAMILY_BITS]
        is_new = np.ones((len(self.centres), len(known)), bool)
        is_new[:, known] = self.coefficients[:, columns] == 0
        return np.transpose(
            [np.bincount(tokens.homes, variances * new, tokens.count) for new in is_new]
        )


def with_text_effects(
    homes: Encoded, texts: tuple[Text, ...], tokens: dict[str, Tokens]
) -> Encoded:
    if not texts:
        return homes
    effects = np.stack([text.effects(tokens[text.name]) for text in texts], axis=1)
    novelty = np.zeros_like(homes.novelty)
    for column, text in enumerate(texts):
        if text.name == PLACE:
            effects[homes.place_unknown & ~homes.placed, column] = np.nan
            novelty[:] = text.novelty(tokens[PLACE]) * ~np.isnan(effects[:, column])
    return replace(homes, text_effects=effects, novelty=novelty)
