"""Names for patients and studies that only this site can work out."""

import hmac

from webapp.labelling.models import PseudonymKey
from webapp.studies.models import Study

_SPLITS = (*["train"] * 5, "validation", "test")


class Pseudonyms:
    def __init__(self) -> None:
        self._key = PseudonymKey.objects.get_or_create(pk=1)[0].secret.encode()

    def patient(self, study: Study) -> str:
        """The issuer is ignored: to take two patients for one cannot leak between splits."""
        if patient_id := study.patient_id.strip().casefold():
            return self._name("p", "id", patient_id)
        if name := study.patient_name.strip("^ ").casefold():
            return self._name("p", "name", name)
        return self._name("p", "study", study.uid)

    def study(self, study: Study) -> str:
        return self._name("s", study.uid, str(study.quarantine_number))

    def study_key(self, study: Study) -> str:
        """See ml.bundles.seen."""
        return f"{self.patient(study)}-{self.study(study)}"

    def split(self, study: Study) -> str:
        """From the patient alone, so that it stays as the site's data grows."""
        return _SPLITS[int(self.patient(study)[1:], 16) % len(_SPLITS)]

    def _name(self, prefix: str, *parts: str) -> str:
        return prefix + hmac.digest(self._key, "\0".join(parts).encode(), "sha256").hex()[:16]
