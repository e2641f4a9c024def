"""The C-STORE request and response (PS3.7 9.3.1), and the start of the file that a request makes.

Through pydicom, these three cost more than a small object's syncs.
"""

import struct
from dataclasses import dataclass

from dicom_node.identity import IMPLEMENTATION_CLASS_UID, IMPLEMENTATION_VERSION_NAME

_ELEMENT, _META_ELEMENT = struct.Struct("<HHI"), struct.Struct("<HH2sH")
# Elements of group 0000.
_SOP_CLASS, _COMMAND, _MESSAGE_ID, _RESPONDS_TO = 0x0002, 0x0100, 0x0110, 0x0120
_DATA_SET_TYPE, _STATUS, _COMMENT, _INSTANCE, _MOVED_FOR = 0x0800, 0x0900, 0x0902, 0x1000, 0x1030
_STORE_REQUEST, _STORE_RESPONSE, _NO_DATA_SET = b"\x01\x00", b"\x01\x80", b"\x01\x01"
_META_VERSION = b"\x02\0\x01\0OB\0\0\x02\0\0\0\0\x01"
_LONGEST_TEXT = 64


@dataclass(frozen=True)
class StoreCommand:
    message_id: bytes
    sop_class_uid: str
    instance_uid: str
    moved_for: str  # the AE title whose C-MOVE it answers, if the sender says so
    has_data_set: bool

    def response(self, code: int, comment: str) -> bytes:
        values = {
            _SOP_CLASS: _even(self.sop_class_uid, b"\0"),
            _COMMAND: _STORE_RESPONSE,
            _RESPONDS_TO: self.message_id,
            _DATA_SET_TYPE: _NO_DATA_SET,
            _STATUS: code.to_bytes(2, "little"),
            _COMMENT: _even(comment, b" "),
            _INSTANCE: _even(self.instance_uid, b"\0"),
        }
        body = b"".join([_ELEMENT.pack(0, n, len(v)) + v for n, v in values.items() if v])
        return _ELEMENT.pack(0, 0, 4) + len(body).to_bytes(4, "little") + body

    def file_start(self, sop_class_uid: str, transfer_syntax_uid: str, sender: str) -> bytes:
        """What a DICOM file has before its data set (PS3.10 7.1)."""
        values = (
            (0x02, b"UI", _even(sop_class_uid, b"\0")),
            (0x03, b"UI", _even(self.instance_uid, b"\0")),
            (0x10, b"UI", _even(transfer_syntax_uid, b"\0")),
            (0x12, b"UI", _even(IMPLEMENTATION_CLASS_UID, b"\0")),
            (0x13, b"SH", _even(IMPLEMENTATION_VERSION_NAME, b" ")),
            (0x17, b"AE", _even(sender, b" ")),
        )
        elements = [_META_ELEMENT.pack(2, n, vr, len(v)) + v for n, vr, v in values]
        body = b"".join([_META_VERSION, *elements])
        length = _META_ELEMENT.pack(2, 0, b"UL", 4) + len(body).to_bytes(4, "little")
        return bytes(128) + b"DICM" + length + body


def store_command(encoded: bytes) -> StoreCommand | None:
    """None for any other command. Raises ValueError for one that cannot be answered."""
    values, end = {}, 0
    while end + _ELEMENT.size <= len(encoded):
        group, number, length = _ELEMENT.unpack_from(encoded, end)
        end += _ELEMENT.size + length
        if group == 0:
            values[number] = encoded[end - length : end]
    if values.get(_COMMAND) != _STORE_REQUEST:
        return None
    texts = [_text(values.get(number, b"")) for number in (_SOP_CLASS, _INSTANCE, _MOVED_FOR)]
    message_id = values.get(_MESSAGE_ID, b"")[:2]
    if len(message_id) < 2 or max(map(len, texts)) > _LONGEST_TEXT:
        raise ValueError("The C-STORE request is not valid.")
    sop_class_uid, instance_uid, moved_for = texts
    has_data_set = values.get(_DATA_SET_TYPE) != _NO_DATA_SET
    return StoreCommand(message_id, sop_class_uid, instance_uid, moved_for, has_data_set)


def _text(value: bytes) -> str:
    return value.partition(b"\\")[0].strip(b"\0 ").decode("latin-1")


def _even(text: str, filler: bytes) -> bytes:
    return text.encode("latin-1") + filler * (len(text) % 2)
