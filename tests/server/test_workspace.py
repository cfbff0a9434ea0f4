"""The ways in which clients spell the folder that they work in."""

import os
from urllib.parse import quote

import pytest
from mcp import types

from tests.server.test_protocol import connect
from tests.support import StdioServer


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def folder(tmp_path):
    (made := tmp_path / "100% a, b" / "商店").mkdir(parents=True)
    return made


@pytest.mark.anyio
async def test_a_root_as_vs_code_writes_it(folder, home):
    async def roots(_context):
        uri = f"file:///{quote(folder.as_posix().lstrip('/'))}"  # also the colon of a drive
        return types.ListRootsResult(roots=[types.Root(uri=uri)])

    async with connect(home, list_roots_callback=roots) as (_, call):
        assert (await call("remember", content="One"))["project"] == "商店"


def test_cursors_list_of_folders_may_be_one_with_a_comma(folder, home):
    with StdioServer(cwd=home, env=os.environ | {"WORKSPACE_FOLDER_PATHS": str(folder)}) as server:
        assert server.call("remember", content="One")["project"] == "商店"
