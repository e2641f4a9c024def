import json
import shutil
from io import BytesIO

import onnx
import pytest

from ml.bundles.bundle import load_bundle
from tests.webapp.bundles.copies import added, copy_bundle, unnoted, zipped
from tests.webapp.made import capsule_result, make_study
from webapp.audit.models import Event
from webapp.bundles import active, switching
from webapp.bundles.active import active_bundle, worker_model
from webapp.bundles.models import KnownBundle
from webapp.bundles.templatetags.cards import card_html
from webapp.common.outages import StorageError


def states(run):
    return {row["name"]: row["state"] for row in json.loads(run("bundle", "list", "--json").stdout)}


def used():
    return worker_model().bundle.identity.name


def test_a_running_worker_follows_activation_and_rollback(run, tmp_path, push, work, video):
    assert used() == "clearlumen-fast"
    assert run("bundle", "add", copy_bundle(tmp_path / "ours").folder).exit_code == 0
    shutil.rmtree(tmp_path / "ours")
    assert states(run) == {"ours": "ready", "clearlumen-fast": "active"}
    run("bundle", "activate", "ours")
    study = push(video)
    work()
    study.refresh_from_db()
    assert study.result.findings.bundle.name == "ours"

    run("bundle", "activate", "shipped")
    assert used() == "clearlumen-fast"
    for name in ("ours", "clearlumen-fast"):
        assert name in run("bundle", "rollback").stdout
        assert used() == name
    assert "nothing to roll back" in run("bundle", "rollback").stderr
    last = Event.objects.filter(action="bundle-changed").latest("pk")
    assert (last.old["name"], last.new["name"]) == ("ours", "clearlumen-fast")


def test_the_variable_overrules_an_activation_and_the_portal_says_so(
    run, tmp_path, settings, client_as
):
    unset = settings.ENVIRONMENT
    settings.ENVIRONMENT = unset.model_copy(update={"bundle": copy_bundle(tmp_path / "pin").folder})
    added(tmp_path / "ours")
    assert "CLEARLUMEN_BUNDLE" in run("bundle", "activate", "ours").stderr
    assert used() == "pin"
    settings.ENVIRONMENT = unset  # the portal's machine
    assert "so it uses pin" in client_as("administrator").get("/models/").text
    assert used() == active_bundle().name == "ours"


def test_the_bundle_shipped_before_an_upgrade_can_be_activated(
    run, tmp_path, monkeypatch, restart_worker
):
    switching.keep_shipped()
    newer = copy_bundle(tmp_path / "newer")
    monkeypatch.setattr(active, "_load_once", lambda _: newer)
    restart_worker()
    assert used() == "newer"
    run("bundle", "activate", "clearlumen-fast")
    assert worker_model().bundle.identity == load_bundle().identity


def graph_of_nan():
    graph = onnx.load(load_bundle().folder / "fast.onnx")
    weights = max(graph.graph.initializer, key=lambda each: len(each.raw_data))
    weights.raw_data = b"\xff" * len(weights.raw_data)
    return graph.SerializeToString()


@pytest.mark.parametrize(
    ("graph", "cause"), [(lambda: b"no graph", "does not run"), (graph_of_nan, "not a probability")]
)
def test_a_bundle_that_cannot_run_never_becomes_active(
    run, client_as, work, tmp_path, graph, cause
):
    folder, client = (
        copy_bundle(tmp_path / "ours", graph=graph()).folder,
        client_as("administrator"),
    )
    assert cause in run("bundle", "add", folder).stderr
    assert "ours" not in states(run)

    client.post("/models/add/", {"file": zipped(folder)})
    assert "waiting for its trial" in run("bundle", "activate", "ours").stderr
    work()
    known = KnownBundle.objects.get(name="ours")
    assert cause in client.post(f"/models/{known.pk}/activate/", follow=True).text
    assert used() == "clearlumen-fast"


def test_a_bundle_that_ran_only_on_the_commands_machine_is_withdrawn(db, work, tmp_path):
    switching.activate(added(tmp_path / "ours", graph=b"not on this device"), unnoted)
    work()
    assert used() == "clearlumen-fast"
    assert "Withdrew ours" in Event.objects.get(action="bundle-changed").detail


def test_a_bundle_must_serve_the_procedures_of_the_site(run, tmp_path):
    make_study(capsule_result([0.9] * 10))
    added(tmp_path / "ours", procedures=["colonoscopy"])
    assert "no capsule network" in run("bundle", "activate", "ours").stderr


def test_bad_uploads_are_refused_with_their_cause(client_as, tmp_path, stored):
    client, folder = client_as("administrator"), copy_bundle(tmp_path / "ours", ["p-s"]).folder

    def refusal(file):
        return str(*client.post("/models/add/", {"file": file}, follow=True).context["messages"])

    assert "not a readable zip" in refusal(BytesIO(zipped(folder).read(5000)))
    assert "required" in refusal("")
    assert "not 2" in refusal(zipped(folder, **{"other/manifest.json": "{}"}))
    (folder / "seen.txt").write_text("")
    assert refusal(zipped(folder)).startswith("seen.txt is missing, or does not match")
    (folder / "fast.onnx").write_text("altered")
    assert refusal(zipped(folder, "")).startswith("fast.onnx does not match")
    assert not stored("bundles")


def test_studies_wait_for_a_damaged_copy_to_be_mended(
    run, tmp_path, stored, restart_worker, client_as
):
    switching.activate(added(tmp_path / "ours"), unnoted)
    stored("bundles")[0].write_bytes(b"rot")
    restart_worker()
    with pytest.raises(StorageError, match="damaged"):
        worker_model()
    assert "New studies are waiting" in client_as("administrator").get("/models/").text
    run("bundle", "add", tmp_path / "ours")
    assert used() == "ours"
    assert len(stored("bundles")) == 1


def test_a_double_click_rolls_back_once(client_as, tmp_path):
    first, client = added(tmp_path / "first"), client_as("administrator")
    for known in (first, added(tmp_path / "second")):
        client.post(f"/models/{known.pk}/activate/")
    for _ in range(2):
        client.post(f"/models/{first.pk}/roll-back/")
    assert active_bundle() == first
    assert client_as("clinician", "auditor").get("/models/").status_code == 403


def test_a_card_stays_text():
    html = card_html(
        "# T\n<script>x</script> ![a](//b/c) [d](javascript:e)\n\n| a |\n| -: |\n| 1 |"
    )
    assert "<h2>T</h2>" in html
    assert "<td>1</td>" in html
    assert not any(part in html for part in ("<script", "<img", "<a ", "style="))
