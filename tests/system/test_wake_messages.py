from celery import Celery

from webapp.jobs.celery import TASK


def test_a_worker_takes_todays_message_and_that_of_version_0_2(site):
    sender = Celery(set_as_current=False, fixups=[])
    sender.conf.update(
        broker_url="embedded",
        broker_transport="webapp.jobs.broker:Transport",
        broker_transport_options={"folder": site.home / "broker"},
    )
    with site.serving("serve", "--only", "delivery"):
        for name in ("delivery", TASK, "unheard_of"):
            sender.send_task(name, queue="delivery", ignore_result=True)
        site.wait(lambda: "unheard_of" in site.log.read_text())
    assert site.log.read_text().count("Received unregistered task") == 1
