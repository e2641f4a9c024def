"""Each fault strikes while work is in flight, at the worst moment that can be seen from outside."""

import os
import signal
import time
from functools import partial
from itertools import cycle

AIM_S = 5  # after which a fault strikes anyway


class Faults:
    """Each takes `push(share)`, which hands the senders its batch of studies, up to that share."""

    def __init__(self, setup, archive, record, outage_s):
        self._setup, self._outage_s = setup, outage_s
        self._archive, self._record = archive, record
        self._workers = cycle([site for site, roles in setup.sites.items() if "analysis" in roles])

    def by_name(self):
        setup = self._setup
        faults = {
            "disk filled": self._fill_disk,
            "PACS taken away": partial(self._outage, self._archive.away),
            "hospital record taken away": partial(self._outage, self._record.away),
            "database stopped": partial(self._outage, setup.database_away),
            "node killed": self._kill_node,
            "analysis worker killed": self._kill_analysis,
            "delivery worker killed": self._kill_delivery,
            "broker restarted empty": partial(self._outage, setup.broker_away),
            "portal killed": partial(self._kill, setup.front, "portal", lambda: True),
        }
        if setup.storage:
            faults["S3 server stopped"] = partial(self._outage, setup.storage.away)
        if not setup.disk.is_mounted:
            del faults["disk filled"]
        return faults

    def _fill_disk(self, push):
        push(0.5)
        _aim(self._is_analysing)
        with self._setup.disk.full() as top_up:
            push(1)
            _aim(top_up, self._outage_s)

    def _outage(self, away, push):
        push(0.5)
        _aim(self._is_analysing)
        with away():
            push(1)
            time.sleep(self._outage_s)

    def _kill_node(self, push):
        site = self._setup.front
        self._kill(site, "node", partial(_is_saving, site, "received"), push)

    def _kill_analysis(self, push):
        site = next(self._workers)
        self._kill(site, "analysis", partial(_is_saving, site, "results"), push)

    def _kill_delivery(self, push):
        self._kill(self._setup.front, "delivery", partial(self._has_claim, "delivery"), push)

    def _kill(self, site, role, is_worst_moment, push):
        beating = f"SELECT pid FROM processes_process WHERE role = '{role}'"
        site.wait(lambda: (site.children().get(role),) in self._setup.query(beating))
        pid = site.children()[role]
        push(1)
        _aim(is_worst_moment)
        os.kill(pid, signal.SIGKILL)

    def _is_analysing(self):
        return self._has_claim("study")

    def _has_claim(self, table):
        return self._setup.query(f"SELECT 1 FROM studies_{table} WHERE claimed_by IS NOT NULL")


def _is_saving(site, folder):
    return any(site.home.glob(f"intents/{folder}*@*"))


def _aim(condition, limit_s=AIM_S):
    deadline = time.monotonic() + limit_s
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.005)
