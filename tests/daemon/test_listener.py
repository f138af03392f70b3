import socket
import stat

import pytest

from enose.core.errors import UserError
from enose.daemon.errors import ConfigError
from enose.daemon.socket.listener import listening


def connects(path):
    with socket.socket(socket.AF_UNIX) as client:
        return client.connect_ex(str(path)) == 0


def test_only_the_owner_and_the_group_may_connect(socket_path):
    with listening(socket_path):
        assert stat.S_IMODE(socket_path.stat().st_mode) == 0o660
    assert not socket_path.exists()


def test_a_stale_socket_is_replaced(socket_path):
    with socket.socket(socket.AF_UNIX) as dead:
        dead.bind(str(socket_path))
    with listening(socket_path):
        assert connects(socket_path)


def test_a_live_daemons_socket_is_left_alone(socket_path):
    with listening(socket_path):
        with pytest.raises(UserError, match="another daemon") as caught, listening(socket_path):
            pass
        assert caught.value.exit_status == 1  # worth another try
        assert connects(socket_path)


@pytest.mark.parametrize("through_link", [False, True])
def test_what_is_no_socket_is_never_unlinked(socket_path, through_link):
    file = socket_path.with_name("notes") if through_link else socket_path
    file.write_text("precious")
    if through_link:
        socket_path.symlink_to(file)
    with pytest.raises(ConfigError, match="not a socket"), listening(socket_path):
        pass
    assert socket_path.read_text() == "precious"


def test_a_file_that_took_the_sockets_place_survives_the_exit(socket_path):
    with listening(socket_path):
        socket_path.unlink()
        socket_path.write_text("precious")
    assert socket_path.read_text() == "precious"


def test_a_path_too_long_for_a_socket_says_so(tmp_path):
    with pytest.raises(ConfigError, match="107 bytes"), listening(tmp_path / ("s" * 108)):
        pass
