"""A DICOMweb service that misbehaves as it is told to."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from dicom_node.web.client import WebService


@contextmanager
def mock_service(answer):
    """`answer(request)` gives the status, headers and an iterable of chunks."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, headers, chunks = answer(self)
            self.send_response_only(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.writelines(chunks)

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield WebService(f"http://127.0.0.1:{server.server_port}/dicom-web")
        finally:
            server.shutdown()
