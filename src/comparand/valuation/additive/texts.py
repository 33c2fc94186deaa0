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
    least_size: Annotated[float, Stored("least_size")] = 0.0
    least_length: Annotated[float, Stored("least_length")] = 1.0
    """The shortest texts' size and number of words. A shorter text counts as partly unknown."""

    def entries(self, tokens: Tokens) -> tuple[Flags, Ints, Floats]:
        """Which of the pairs have a known token; and for those, its column and x."""
        columns = np.minimum(np.searchsorted(self.codes, tokens.codes), len(self.codes) - 1)
        known = self.codes[columns] == tokens.codes
        homes, x = tokens.homes[known], self.weights[columns[known]].astype(float)
        if self.usual_size:
            sizes = np.maximum(np.bincount(homes, x * x), self.least_size)
            x /= np.sqrt((sizes[homes] + self.usual_size) / 2)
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
        is_known = np.bincount(homes, x, tokens.count)[:, None] > 0
        effects = np.transpose(sums) - self._fullness(tokens, known)[:, None] * self.centres
        return np.where(is_known, effects, np.nan).astype(np.float32)

    def _fullness(self, tokens: Tokens, known: Flags) -> Floats:
        lengths = np.bincount(tokens.homes[known], minlength=tokens.count)
        return np.asarray(np.minimum(lengths / self.vocabulary.least_length, 1))

    def novelty(self, tokens: Tokens) -> Floats:
        """(home, fold): the variance of what a short text leaves out, or else of the tokens that are new."""
        known, columns, _ = self.vocabulary.entries(tokens)
        if self.vocabulary.usual_size:
            return self.variance * (1 - self._fullness(tokens, known))[:, None]
        variances = self.family_variances[tokens.codes >> FAMILY_BITS]
        is_new = np.ones((len(self.centres), len(known)), bool)
        is_new[:, known] = self.coefficients[:, columns] == 0
        return np.transpose(
            [np.bincount(tokens.homes, variances * new, tokens.count) for new in is_new]
        )


def with_text_effects(
    homes: Encoded,
    texts: tuple[Text, ...],
    tokens: dict[str, Tokens],
    lack_address: Flags | bool = False,
) -> Encoded:
    if not texts:
        return homes
    effects = np.stack([text.effects(tokens[text.name]) for text in texts], axis=1)
    novelty = np.zeros_like(homes.novelty)
    for column, text in enumerate(texts):
        if text.name == PLACE:
            effects[lack_address, column] = np.nan
        novelty += text.novelty(tokens[text.name]) * ~np.isnan(effects[:, column])
    return replace(homes, text_effects=effects, novelty=novelty)
