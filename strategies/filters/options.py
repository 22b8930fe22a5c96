"""A filter's options, described once for commands, the API, the console and files of events."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, get_args

OptionKind = Literal["number", "whole", "money", "flag", "choice", "text", "label", "labels", "pairs"]
NUMERIC_KINDS = ("number", "whole", "money")
LIST_KINDS = ("labels", "pairs")
FREE_TEXT_KINDS = ("text", "label", *LIST_KINDS)
MAX_TEXT_LENGTH = 300
MAX_LIST_LENGTH = 50


@dataclass(frozen=True)
class Option:
    """One value that a guest can give to a filter.

    `name` is its name in the API, a link, the search log and a file of events. A command spells it with
    hyphens, unless `flags` gives its spellings. `label` stands over its control, and `help` describes it in
    `--help` and in the API's description. `headers` are further names of its column in a file of events.

    The kinds:

    - `number`, `whole`, `money`: from `lowest` to `highest`. Money is in the market's currency.
    - `flag`: yes or no, where no is the same as not given.
    - `choice`: one key of `choices`, whose values are the labels.
    - `text`: any words.
    - `label`, `labels`: one, or several, of the values that homes have in the filter's first field.
    - `pairs`: several COLUMN=VALUE. The console takes them from a link, and has no control for them.
    """

    name: str
    kind: OptionKind
    label: str
    help: str
    lowest: float = 0
    highest: float | None = None
    choices: Mapping[str, str] = field(default_factory=dict)
    placeholder: str = "Any"
    flags: tuple[str, ...] = ()
    headers: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not (self.name.isidentifier() and self.name.islower() and self.label and self.help):
            raise TypeError(f"The option {self.name!r} needs a name in snake_case, a label and a help text.")
        if self.kind not in get_args(OptionKind):
            raise TypeError(f"The kind of the option {self.name!r} is not one of {get_args(OptionKind)}.")
        if bool(self.choices) != (self.kind == "choice"):
            raise TypeError(f"The option {self.name!r} must have choices if, and only if, it is a choice.")

    @property
    def is_list(self) -> bool:
        return self.kind in LIST_KINDS


class Objection(NamedTuple):
    """Why a filter refuses the value of one option, such as "is above the highest price".

    `cause` follows the value in a report on a file. `sentence` is the refusal of a request, where the
    option's label and `cause` would not do.
    """

    option: str
    cause: str
    sentence: str | None = None


def given_options(values: Mapping[str, Any], names: Iterable[str] = ()) -> dict[str, Any]:
    """Keep the options that ask for something: None, False and () do not, but 0 does.

    With `names`, only those keys are options.
    """
    return {
        name: value
        for name in names or values
        if (value := values[name]) is not None and value is not False and value != ()
    }
