import pytest

from Testing.support.dicom import read_headers
from Testing.support.pacs import receiver


def send(cli, series, port, title="ARCHIVE"):
    return cli("send", series, "--host", "127.0.0.1", "--port", port, "--called-aet", title)


def test_every_image_arrives_unchanged(cli, series):
    with receiver() as (port, stored):
        assert send(cli, series, port).result == {"sent": 5}
    assert [each.PixelData for each in stored] == [each.PixelData for each in read_headers(series)]


@pytest.mark.parametrize(("then", "cause"), [("refuse", "refused an image"), ("abort", "interrupted")])
def test_a_broken_transfer_says_how_far_it_got(cli, series, then, cause):
    with receiver(room=2, then=then) as (port, _):
        run = send(cli, series, port)
    assert (run.code, cause in run.err, "after 2 of 5" in run.err) == (1, True, True)


def test_a_refused_and_an_absent_pacs_are_told_apart(cli, series):
    with receiver() as (port, _):
        assert "refused the connection" in send(cli, series, port, "WRONG").err
        assert send(cli, series, port, "A TITLE THAT IS FAR TOO LONG").code == 2
    assert "Cannot reach" in send(cli, series, port).err
