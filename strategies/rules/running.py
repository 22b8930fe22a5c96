"""Putting an order through its rules, without sorting more of it than they need."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from strategies.base.arrays import Ints, Mask
from strategies.base.budget import spend
from strategies.candidates import Candidates
from strategies.rules.base import BaseRule, Dropping, Head, Moving

HEAD_COST = 300  # of putting one home through the rules that move homes, in rows visited


@dataclass(frozen=True, eq=False)
class Drop:
    """A rule, the homes that it was given, and which of them it dropped."""

    rule: Dropping
    homes: Candidates
    dropped: Mask


@dataclass(frozen=True, eq=False)
class Move:
    """A rule, and the catalog's rows in the first places before and after it. The others stay."""

    rule: Moving
    before: Ints
    after: Ints


@dataclass(frozen=True, eq=False)
class Ruled:
    places: Ints
    total: int
    drops: tuple[Drop, ...]
    moves: tuple[Move, ...]


def run_rules(
    rules: tuple[BaseRule, ...], homes: Candidates, first: Callable[[int], Ints], depth: int
) -> Ruled:
    """The first `depth` places as the rules leave them. `first(n)` gives the first n places before them."""
    kept, drops = dropping(rules, homes)
    total = int(np.count_nonzero(kept))
    movers = [rule for rule in rules if isinstance(rule, Moving)]
    size = 2 * max((rule.depth for rule in movers), default=0)
    order, reach = homes.rows[:0], 0
    while True:
        needed = min(total, max(depth, size))
        spend(min(total, size) * HEAD_COST)
        while len(order) < needed:
            reach = max(needed + needed // 4, 4 * reach)
            order = first(reach)
            order = order.compress(kept.take(order))
        if outcome := moved(movers, Head(homes, order[:size], total, rules)):
            return Ruled(np.concatenate([outcome[0], order[size:]])[:depth], total, drops, outcome[1])
        size *= 6


def dropping(rules: tuple[BaseRule, ...], homes: Candidates) -> tuple[Mask, tuple[Drop, ...]]:
    """Which of a search's homes the rules keep, and how the others went."""
    kept = np.ones(len(homes), bool)
    drops: list[Drop] = []
    for rule in rules:
        if isinstance(rule, Dropping):
            left = homes.take(kept.nonzero()[0]) if drops else homes
            if (dropped := rule.drops(left)).any():
                drops.append(Drop(rule, left, dropped))
                kept[kept] = ~dropped
    return kept, tuple(drops)


def moved(movers: list[Moving], head: Head) -> tuple[Ints, tuple[Move, ...]] | None:
    """The places in their final order, and each rule's move. None if the rules need a longer head."""
    moves = []
    for rule in movers:
        if (places := rule.moved(head)) is None:
            return None
        before, head = head, Head(head.homes, places, head.total, head.rules)
        moves.append(Move(rule, before.rows, head.rows))
    return head.places, tuple(moves)
