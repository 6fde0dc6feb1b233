"""Dividing data so that no person, or failing that no sequence, is on both sides."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

import numpy as np

from oculet.errors import OculetError


class Group(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def subject(self) -> str: ...


Item = TypeVar("Item", bound=Group)


def choose(sets: Sequence[Item], names: Sequence[str] | None) -> list[Item]:
    """The sets whose subject or name is given, singly or with commas; all of them if none is."""
    wanted = {name.strip().lower() for text in names or () for name in text.split(",") if name.strip()}
    if unknown := wanted - {key.lower() for one in sets for key in (one.subject, one.name)}:
        known = ", ".join(list(dict.fromkeys(one.subject for one in sets))[:20])
        raise OculetError(f"there is no subject or sequence named {min(unknown)}; the subjects are {known}")
    return [one for one in sets if not wanted or {one.subject.lower(), one.name.lower()} & wanted]


def deal(names: Sequence[str], count: int, seed: int) -> list[list[str]]:
    """The distinct names, shuffled into `count` folds of nearly equal size."""
    shuffled: list[str] = np.random.default_rng(seed).permutation(sorted(set(names))).tolist()
    return [shuffled[start::count] for start in range(count)]


def hold_out(sets: Sequence[Item], share: float, seed: int) -> tuple[list[Item], list[Item]]:
    """Training and held-out sets: whole subjects, or whole sequences of a lone subject. A lone set is all training."""
    if not 0 <= share < 1:
        raise OculetError(f"the share to hold out must be at least 0 and under 1, not {share:g}")
    keys = [one.subject for one in sets] if len({one.subject for one in sets}) > 1 else [one.name for one in sets]
    (order,) = deal(keys, 1, seed)
    held = set(order[: min(int(np.ceil(share * len(order))), len(order) - 1)])
    return (
        [one for one, key in zip(sets, keys, strict=True) if key not in held],
        [one for one, key in zip(sets, keys, strict=True) if key in held],
    )
