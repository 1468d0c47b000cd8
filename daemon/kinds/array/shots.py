"""Who sends and who listens, so that every path is measured in few shots.

A path gives the same signal in either direction, so each may be measured from whichever end has a
scope input to spare. Six transducers facing six then take 9 shots of four inputs, not 12.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

Pair = tuple[str, str]
Seat = tuple[str, int, int]
"""A sender, which of its shots, and a scope input."""


def fewest_shots(
    pairs: Sequence[Pair], inputs_for: Callable[[str, str], Sequence[int]]
) -> list[tuple[str, dict[int, Pair]]]:
    """Each shot's sender, and the path heard at each input.

    `inputs_for(sender, receiver)` gives the inputs that can record that direction. The result is
    one from which no shot can be dropped, which need not be the shortest there is.
    """
    shots = Counter(name for pair in pairs for name in pair)
    seated: dict[Seat, Pair] = {}

    def seats(pair: Pair) -> Iterator[Seat]:
        for sender, receiver in (pair, pair[::-1]):
            for shot in range(shots[sender]):
                yield from ((sender, shot, it) for it in inputs_for(sender, receiver))

    def seat(pair: Pair, tried: set[Seat]) -> bool:
        """Takes a free seat, or one whose holder can move: an augmenting path."""
        for place in sorted(seats(pair), key=seated.__contains__):
            if place not in tried:
                tried.add(place)
                if place not in seated or seat(seated[place], tried):
                    seated[place] = pair
                    return True
        return False

    for pair in pairs:
        seat(pair, set())
    spare = list(shots)
    while spare:
        sender, before = max(spare, key=shots.__getitem__), dict(seated)
        shots[sender] -= 1
        moved = [seated.pop(place) for place in before if place[:2] == (sender, shots[sender])]
        if shots[sender] < 0 or not all(seat(pair, set()) for pair in moved):
            shots[sender] += 1
            seated = before
            spare.remove(sender)

    heard: dict[tuple[str, int], dict[int, Pair]] = {}
    for (sender, shot, scope_input), pair in sorted(seated.items()):
        heard.setdefault((sender, shot), {})[scope_input] = pair
    return [(sender, inputs) for (sender, _), inputs in heard.items()]
