"""A certificate authority for the tests."""

from uuid import uuid4

import trustme

from dicom_node.net.tls import Credentials


class Authority:
    def __init__(self, folder):
        self._folder, self._authority = folder, trustme.CA(key_type=trustme.KeyType.RSA)
        self.path = folder / f"{uuid4().hex}.pem"
        self._authority.cert_pem.write_to_path(self.path)

    def issue(self, name="127.0.0.1", trusting=None):
        issued = self._authority.issue_cert(name, key_type=trustme.KeyType.RSA)
        certificate, key = (self._folder / f"{uuid4().hex}.pem" for _ in range(2))
        issued.cert_chain_pems[0].write_to_path(certificate)
        issued.private_key_pem.write_to_path(key)
        return Credentials(certificate, key, (trusting or self).path)
