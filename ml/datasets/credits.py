"""Who made each public data set, and the terms found with it."""

from typing import NamedTuple

from ml.datasets.cells import slug


class Credit(NamedTuple):
    authors: str
    licence: str


_RESEARCH = "research and education; other use needs written permission"
_CONFLICTING = "CC BY 4.0, yet its README requires written permission for commercial use"
_NONE_FOUND = "none found, which is not a permission"

_CREDITS = {
    "nerthus": Credit("Pogorelov et al., ACM MMSys 2017", "research use, with citation"),
    "hyperkvasir": Credit("Borgli et al., Scientific Data 7:283, 2020", _CONFLICTING),
    "kvasircapsule": Credit("Smedsrud et al., Scientific Data 8:142, 2021", _CONFLICTING),
    "kvasirseg": Credit("Jha et al., MMM 2020", _RESEARCH),
    "kvasir": Credit("Pogorelov et al., ACM MMSys 2017", _RESEARCH),
    "cascolon": Credit("doi:10.6084/m9.figshare.28287929", "not verified: see the record"),
    "gastrovision": Credit("Jha et al., arXiv:2307.08140", _NONE_FOUND),
    "polypgen": Credit("Ali et al., Scientific Data 10:75, 2023", "CC BY-NC-SA 4.0"),
    "edd2020": Credit("Ali et al., arXiv:2003.03376", "CC BY-NC-SA 4.0"),
    "bkai": Credit("Lan et al., ISVC 2021", _NONE_FOUND),
    "cvcclinicdb": Credit(
        "Bernal et al., Computerized Medical Imaging and Graphics, 2015",
        "research and education; commercial use forbidden",
    ),
    "cvccolondb": Credit("Bernal et al., Pattern Recognition 45(9), 2012", _NONE_FOUND),
    "etislarib": Credit("Silva et al., IJCARS, 2014", _NONE_FOUND),
    "wcebleedgen": Credit("Handa et al., arXiv:2408.12466", _NONE_FOUND),
    "captiv8": Credit("Innlandet Hospital Trust, doi:10.18710/BSXNA1", _NONE_FOUND),
    "debian": Credit("the package's authors", "see the package's copyright file"),
    "seeai": Credit("Yokote et al., DEN Open 4(1):e258", _NONE_FOUND),
}


def credit_for(source: str) -> Credit | None:
    """By the start of the name, so that `polypgen-negative` is PolypGen."""
    name = slug(source).replace("-", "")
    matches = [known for known in _CREDITS if name.startswith(known)]
    return _CREDITS[max(matches, key=len)] if matches else None
