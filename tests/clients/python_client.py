"""Makes the tests' calls with the official Python MCP client. Each line in or out is one JSON value.

In: the server, then calls. Out: the tools' names, then each call's progress and its result.
"""

import asyncio
import json
import sys

from mcp import Client, StdioServerParameters


async def read():
    line = await asyncio.to_thread(sys.stdin.readline)
    return json.loads(line) if line else None


def write(value):
    print(json.dumps(value), flush=True)


async def report_progress(progress, _total, message):
    write({"progress": {"progress": progress, "message": message}})


async def main():
    server = await read()
    async with Client(server.get("url") or StdioServerParameters(**server)) as client:
        write([tool.name for tool in (await client.list_tools()).tools])
        while call := await read():
            result = await client.call_tool(**call, progress_callback=report_progress)
            write({"result": result.model_dump(mode="json", by_alias=True, exclude_none=True)})


asyncio.run(main())
