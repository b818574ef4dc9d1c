// Many clients that each ask one question at the same moment.

import { connectTypeScript } from "../../rig/typescript-client.js";
import { search, timeExchange } from "../exchanges.js";
import { mcpCaller, overStdio } from "../interfaces.js";
import { fullOrQuick } from "../options.js";
import { repeat } from "../sampling.js";
import { cost, growthRow, orFailure, printGrowth, sizesFrom, withWarmStage } from "./growth.js";

const COUNTS = sizesFrom(fullOrQuick(5, 1));
const SERVERS = { stdio: (rig) => rig.stdio(), "MCP over HTTP": (rig) => rig.http() };

async function costOfClients(rig, server, count) {
  const clients = [];
  try {
    while (clients.length < count) clients.push(await connectTypeScript(server));
    const exchanges = await repeat(count, () => search(rig));
    const ask = (client, index) => timeExchange(mcpCaller(client), exchanges[index]);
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
      for (const count of COUNTS) costs.push(await orFailure(costOfClients(rig, server, count)));
    });
    rows.push(growthRow(name, costs));
  }
  const method = "Each client makes one call at once, and the slowest counts. One more stdio client stays idle.";
  printGrowth("Many clients", method, COUNTS, rows);
}
