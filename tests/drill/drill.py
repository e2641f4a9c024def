"""Push studies through every fault, wait for quiet, and inspect what is left."""

import time
from collections import Counter
from dataclasses import dataclass, field

from tests.drill import inspection
from tests.drill.faults import Faults
from tests.system.installation import FINAL_STATES, PATIENCE_S


@dataclass(frozen=True)
class Plan:
    studies: int = 200
    senders: int = 8
    rounds: int = 2
    outage_s: float = 40  # longer than a process may be silent, and than SQLite waits for a lock
    without: tuple[str, ...] = ()


# SeaweedFS takes long to start again.
SHORT = Plan(studies=24, rounds=1, outage_s=2, without=("S3 server stopped",))


@dataclass
class Drill:
    setup: object
    archive: object
    record: object
    struck: Counter = field(default_factory=Counter)

    def strike(self, plan, announce=lambda name: None):
        self.setup.front.add_peer(self.archive.peer)
        listener = f"127.0.0.1:{self.record.port}"
        self.setup.front.run("ehr", "add", "Record", "--hl7", listener, "--unsigned")
        faults = Faults(self.setup, self.archive, self.record, plan.outage_s).by_name()
        schedule = [name for name in faults if name not in plan.without] * plan.rounds

        def push(share):
            total = round(plan.studies * (self.struck.total() + share) / len(schedule))
            self.archive.push(total - len(self.archive.sent))

        for name in schedule:
            announce(name)
            faults[name](push)
            self.struck[name] += 1

    def settle(self):
        """Yields what is still going on, once nothing has changed for a long time."""
        last, changed_at = None, None
        while unfinished := self._unfinished():
            if unfinished != last:
                last, changed_at = unfinished, time.monotonic()
            if time.monotonic() - changed_at > PATIENCE_S:
                yield f"it never came to rest: {unfinished}"
                return
            time.sleep(0.5)

    def stop_and_inspect(self):
        self.setup.serving.close()
        yield from inspection.surprises(self.setup)
        yield from inspection.wrong_outcomes(self.setup, self.archive)
        yield from inspection.wrong_messages(self.setup, self.record)
        yield from inspection.changed_recordings(self.setup, self.archive)
        yield from inspection.broken_trail(self.setup)
        yield from inspection.stray_objects(self.setup)
        yield from inspection.temporary_files(self.setup)

    def outcomes(self):
        rows = self.setup.query("SELECT uid, state FROM studies_study")
        damaged = self.archive.damaged
        return Counter(("damaged" if uid in damaged else "sound", state) for uid, state in rows)

    def _unfinished(self):
        setup, archive = self.setup, self.archive
        states = setup.query("SELECT state FROM studies_study")
        counts = {
            "studies not accepted": len(archive.sent) - len(archive.answered_success),
            "studies in progress": sum(state not in FINAL_STATES for (state,) in states),
            "intents": sum(len(list(site.home.glob("intents/*"))) for site in setup.sites),
            "unread messages": len(setup.messages()),  # or a worker has not found the broker again
            "unhealthy": not setup.front.is_healthy(),
        }
        return {name: count for name, count in counts.items() if count}
