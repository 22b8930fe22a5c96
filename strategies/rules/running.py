"""Applies page rules to an order, sorting no more of it than they need."""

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
    """The record of a dropping rule: the homes that it was given, and which of them it dropped."""

    rule: Dropping
    homes: Candidates
    dropped: Mask


@dataclass(frozen=True, eq=False)
class Move:
    """The record of a moving rule: the catalog's rows at the top of the order, before and after it."""

    rule: Moving
    before: Ints
    after: Ints


@dataclass(frozen=True, eq=False)
class RuledOrder:
    """The top of an order after its rules, as indexes into the candidates. `total` counts all that stay."""

    indexes: Ints
    total: int
    drops: tuple[Drop, ...]
    moves: tuple[Move, ...]


def run_rules(
    rules: tuple[BaseRule, ...], homes: Candidates, top: Callable[[int], Ints], depth: int
) -> RuledOrder:
    """Return the best `depth` homes after the rules. `top(n)` gives the indexes of the best n before them."""
    stays, drops = apply_dropping_rules(rules, homes)
    total = int(np.count_nonzero(stays))
    movers = [rule for rule in rules if isinstance(rule, Moving)]
    head_size = 2 * max((rule.depth for rule in movers), default=0)
    order, sorted_count = homes.rows[:0], 0
    while True:
        needed = min(total, max(depth, head_size))
        spend(min(total, head_size) * HEAD_COST)
        while len(order) < needed:
            sorted_count = max(needed + needed // 4, 4 * sorted_count)
            order = top(sorted_count)
            order = order.compress(stays.take(order))
        if outcome := apply_moving_rules(movers, Head(homes, order[:head_size], total, rules)):
            head, moves = outcome
            return RuledOrder(np.concatenate([head, order[head_size:]])[:depth], total, drops, moves)
        head_size *= 6


def apply_dropping_rules(rules: tuple[BaseRule, ...], homes: Candidates) -> tuple[Mask, tuple[Drop, ...]]:
    """Return which homes stay, and a record for each rule that dropped any."""
    stays = np.ones(len(homes), bool)
    drops: list[Drop] = []
    for rule in rules:
        if isinstance(rule, Dropping):
            remaining = homes.take(stays.nonzero()[0]) if drops else homes
            if (dropped := rule.drops(remaining)).any():
                drops.append(Drop(rule, remaining, dropped))
                stays[stays] = ~dropped
    return stays, tuple(drops)


def apply_moving_rules(movers: list[Moving], head: Head) -> tuple[Ints, tuple[Move, ...]] | None:
    """Return the head's indexes in their final order and each rule's record, or None if it is too short."""
    moves = []
    for rule in movers:
        if (order := rule.moved(head)) is None:
            return None
        before, head = head, Head(head.homes, order, head.total, head.rules)
        moves.append(Move(rule, before.rows, head.rows))
    return head.indexes, tuple(moves)
