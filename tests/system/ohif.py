"""An unmodified OHIF viewer, served beside a PACS's DICOMweb, and driven in Chromium."""

import os
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
from PIL import Image

from tests.needs import missing

# Where .ci/run unpacks the npm package @ohif/app.
INSTALLED = Path(__file__).parents[2] / ".venv/ohif/package/dist"
CONFIGURATION = b"""
localStorage.shownTours = '["basicViewerTour"]';
window.config = {
  routerBasename: "/", extensions: [], modes: [], investigationalUseDialog: {option: "never"},
  defaultDataSourceName: "pacs",
  dataSources: [{
    sourceName: "pacs", namespace: "@ohif/extension-default.dataSourcesModule.dicomweb",
    configuration: {
      qidoRoot: "/dicom-web", wadoRoot: "/dicom-web", enableStudyLazyLoad: true,
      imageRendering: "wadors", thumbnailRendering: "wadors",
      omitQuotationForMultipartRequest: true,
    },
  }],
};
"""
DISPLAY_SET = """uid => window.services?.displaySetService.activeDisplaySets
    .find(each => each.SeriesInstanceUID === uid)?.displaySetInstanceUID"""
HUNG = """id => [...services.viewportGridService.getState().viewports.values()]
    .some(each => id ? each.displaySetInstanceUIDs?.includes(id) : each.isReady)"""


class _Handler(SimpleHTTPRequestHandler):
    """One origin for the viewer and the PACS, as a site's reverse proxy gives them."""

    def do_GET(self):
        if self.path.startswith("/dicom-web/"):
            headers = {name: self.headers.get(name, "*/*") for name in ("Accept", "Host")}
            request = Request(f"http://127.0.0.1:{self.server.pacs_port}{self.path}", None, headers)
            try:
                answer = build_opener(ProxyHandler({})).open(request, timeout=60)
            except HTTPError as refusal:
                answer = refusal
            with answer:
                self._answer(answer.status, answer.headers["Content-Type"], answer.read())
        elif self.path == "/app-config.js":
            self._answer(200, "text/javascript", CONFIGURATION)
        else:
            self.path = self.path if Path(self.translate_path(self.path)).is_file() else "/"
            super().do_GET()

    def _answer(self, status, kind, body):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Viewer:
    def __init__(self, page, address):
        self.page, self._address = page, address
        self.pane = page.locator("[data-cy=viewport-pane]").first

    def open_study(self, study_uid):
        self.page.goto(f"{self._address}viewer?StudyInstanceUIDs={study_uid}")
        self.pane.wait_for()
        self.page.wait_for_function(HUNG)  # it first shows a series of its own choice

    def show_series(self, series_uid):
        shown = self.page.wait_for_function(DISPLAY_SET, arg=series_uid).json_value()
        self.page.dblclick(f"[id='thumbnail-{shown}']")
        self.page.wait_for_function(HUNG, arg=shown)

    def pixels(self):
        picture = self.page.screenshot(clip=self.pane.bounding_box())
        return np.asarray(Image.open(BytesIO(picture)).convert("RGB"))


@contextmanager
def ohif(browser, pacs_port):
    folder = Path(os.environ.get("OHIF_DIST", INSTALLED))
    if not (folder / "index.html").is_file():
        missing("the OHIF viewer")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=folder)) as server:
        server.pacs_port, address = pacs_port, f"http://127.0.0.1:{server.server_port}/"
        server.handle_error = lambda *_: None  # the browser drops what it no longer needs
        threading.Thread(target=server.serve_forever, daemon=True).start()
        size = {"width": 1300, "height": 900}
        context = browser.new_context(viewport=size, service_workers="block")
        context.set_default_timeout(90_000)
        # Nothing that the viewer asks for may leave the machine.
        context.route(lambda url: not url.removeprefix("blob:").startswith(address), _refuse)
        try:
            yield Viewer(context.new_page(), address)
        finally:
            context.close()
            server.shutdown()


def _refuse(route):
    route.abort()
