// Many clients that each ask one question at the same moment.

import { connectTypeScript } from "../../rig/typescript-client.js";
import { search } from "../exchanges.js";
import { mcpCaller, overStdio } from "../interfaces.js";
import { fullOrQuick } from "../options.js";
import { timeExchange } from "../timing.js";
import { cost, growthCells, orFailure, printGrowth, sizesFrom, withWarmStage } from "./growth.js";

const COUNTS = sizesFrom(fullOrQuick(5, 1));
const SERVERS = { Stdio: (rig) => rig.stdio(), "MCP over HTTP": (rig) => rig.http() };

async function costOfClients(rig, server, count) {
  const clients = [];
  try {
    while (clients.length < count) clients.push(await connectTypeScript(server));
    const ask = async (client) => (await timeExchange(rig, mcpCaller(client), search())).wallMs;
    return await cost(rig, async () => Math.max(...(await Promise.all(clients.map(ask)))));
  } finally {
    await Promise.all(clients.map((client) => client.close()));
  }
}

export async function measure() {
  const rows = [];
  for (const [name, serverOf] of Object.entries(SERVERS)) {
    const costs = [];
    await withWarmStage(overStdio, async (rig) => {
      const server = await serverOf(rig);
      for (const count of COUNTS) costs.push(await orFailure(`${name}, ${count}`, costOfClients(rig, server, count)));
    });
    rows.push([name, ...growthCells(costs)]);
  }
  const method = "Each client makes one call at once, and the slowest counts. One more stdio client stays idle.";
  printGrowth("Many clients", method, COUNTS, rows);
}
