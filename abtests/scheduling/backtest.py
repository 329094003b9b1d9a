"""Replays a recording through strategies, push by push, with the detector watching what each has paid for.

All strategies take each push together, so not even a global variable can carry the future from one to another.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from copy import deepcopy

from abtests.scheduling.compositions import walk
from abtests.scheduling.model import FAULTS, Push, Strategy, decide, describe_fault, wanted_backfill
from abtests.scheduling.recording import Recording, relative_costs
from abtests.scheduling.replay import Account, Source
from abtests.scheduling.scores import Score, find_regressions, score
from alerts.detection.watching import update
from ingest.errors import InputError


class Player:
    def __init__(self, name: str, strategy: Strategy, accounts: list[Account]) -> None:
        self.name, self.strategy, self.accounts = name, strategy, accounts
        self.errors, self.first_error = 0, ""

    def runs(self, account: Account, push: Push) -> bool:
        decision = decide(self.strategy, account.task, push)
        if decision.failed:
            self._note(account, push, decision.reason)
        return not decision.skip

    def backfills(self, account: Account, push: Push) -> bool:
        try:
            wanted = wanted_backfill(self.strategy, account.task, push)
        except FAULTS as error:
            self._note(account, push, f"its backfill raised {describe_fault(error)}")
            return False
        return account.backfill(index - account.offset for index in wanted)

    def _note(self, account: Account, push: Push, fault: str) -> None:
        self.errors += 1
        self.first_error = self.first_error or f"For {account.source.track.name} at {push.revision}, {fault}"


def backtest(
    recording: Recording,
    strategies: Mapping[str, Strategy],
    start: int = 0,
    on_push: Callable[[], object] = lambda: None,
) -> list[Score]:
    """The pushes before the place `start` are a common past: all have its values, and none is scored on it."""
    costs = relative_costs(track.minutes for track in recording.tracks)
    sources = [Source(track, cost) for track, cost in zip(recording.tracks, costs, strict=True)]
    existing = defaultdict(list)
    for number, source in enumerate(sources):
        for place in source.pushes:
            existing[place].append(number)
    players = [
        Player(name, strategy, [Account(source, recording.pushes) for source in sources])
        for name, strategy in _apart(strategies).items()
    ]
    if start:
        _grant_past(players, start, recording.detector)
    for place, push in enumerate(recording.pushes[start:], start):
        active = []
        for player in players:
            for account in (player.accounts[number] for number in existing[place]):
                if player.runs(account, push):
                    account.run(place)
                    active.append((player, account))
                else:
                    account.skip(place)
                    if player.backfills(account, push):
                        active.append((player, account))
        while active:
            for player, account in active:
                while player.backfills(account, push):
                    pass
            alerted = _detect([account for _, account in active], place, recording.detector)
            active = [(player, account) for player, account in active if account in alerted and account.pin()]
        on_push()
    regressions = find_regressions(sources, recording.detector)
    return [score(each.name, each.accounts, regressions, start, each.errors, each.first_error) for each in players]


def _detect(accounts: list[Account], now: int, detector: str) -> set[Account]:
    """Returns those whose alerts have changed."""
    fresh = [(account, each) for account in accounts for each in account.series if each.changed_from is not None]
    news = [(each.watch, each.history(), each.changed_from or 0) for _, each in fresh]
    answers = zip(fresh, news, update(news, detector), strict=True)
    alerted = {account for (account, each), (_, history, _), changes in answers if each.note(history, changes, now)}
    for account in alerted:
        account.show_alerts()
    return alerted


def _grant_past(players: list[Player], start: int, detector: str) -> None:
    for player in players:
        for account in player.accounts:
            for place in account.source.pushes:
                if place < start:
                    account.run(place)
            account.runs = 0
        _detect(player.accounts, start - 1, detector)


def _apart(strategies: Mapping[str, Strategy]) -> dict[str, Strategy]:
    """An object that serves in two strategies is copied, or it could tell one what the other has paid for."""
    used: set[int] = set()
    result = {}
    for name, strategy in strategies.items():
        parts = {id(part) for part in walk(strategy)}
        try:
            result[name] = deepcopy(strategy) if parts & used else strategy
        except FAULTS as error:
            raise InputError(f"{name} shares a part that cannot be copied: {describe_fault(error)}") from error
        used |= parts
    return result
