"""A DICOM receiver on loopback."""

from contextlib import contextmanager

from pydicom.uid import CTImageStorage, ImplicitVRLittleEndian
from pynetdicom import AE, evt


@contextmanager
def receiver(*, room=1000, then="refuse"):
    """Yields its port and what it has stored. When it has no more room it refuses, or aborts."""
    stored = []

    def store(event):
        if len(stored) < room:
            stored.append(event.dataset)
            return 0
        if then == "abort":
            event.assoc.abort()
        return 0xA700

    entity = AE("ARCHIVE")
    entity.require_called_aet = True
    entity.add_supported_context(CTImageStorage, ImplicitVRLittleEndian)
    server = entity.start_server(("127.0.0.1", 0), block=False, evt_handlers=[(evt.EVT_C_STORE, store)])
    try:
        yield server.server_address[1], stored
    finally:
        server.shutdown()
