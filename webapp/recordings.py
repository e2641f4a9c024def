"""Which DICOM objects are scored. Stills and reports beside them are only kept."""

from dicom_node.header import Kind

RECORDING_KINDS = (Kind.VIDEO, Kind.MULTI_FRAME)
