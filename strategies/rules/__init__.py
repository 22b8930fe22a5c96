"""Page rules: steps that drop or move homes after scoring. A new one is registered in `AnyRule`."""

from typing import Annotated, get_args

from pydantic import Field

from strategies.rules.base import BaseRule
from strategies.rules.exploration import ExplorationRule
from strategies.rules.price_variety import PriceVarietyRule
from strategies.rules.reposts import RepostsRule
from strategies.rules.stale import StaleRule
from strategies.rules.variety import VarietyRule

# In the order in which they run. Those that drop homes come first.
AnyRule = StaleRule | RepostsRule | VarietyRule | PriceVarietyRule | ExplorationRule

Rule = Annotated[AnyRule, Field(discriminator="kind")]
RULE_KINDS: dict[str, type[BaseRule]] = {
    kind.model_fields["kind"].default: kind for kind in get_args(AnyRule)
}
