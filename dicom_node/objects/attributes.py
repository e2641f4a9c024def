"""Groups of attributes that several kinds of object share."""

from pydicom import Dataset
from pydicom.sr.coding import Code

COLON = Code("71854001", "SCT", "Colon")


def item(**attributes: object) -> Dataset:
    dataset = Dataset()
    for keyword, value in attributes.items():
        setattr(dataset, keyword, value)
    return dataset


def code_item(code: Code) -> Dataset:
    return item(
        CodeValue=code.value,
        CodingSchemeDesignator=code.scheme_designator,
        CodeMeaning=code.meaning,
    )


def set_lossy_colour(dataset: Dataset) -> None:
    dataset.SamplesPerPixel = 3
    dataset.BitsAllocated, dataset.BitsStored, dataset.HighBit = 8, 8, 7
    dataset.PlanarConfiguration = dataset.PixelRepresentation = 0
    dataset.LossyImageCompression = "01"
