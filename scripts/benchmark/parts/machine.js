// The hardware and the versions that the figures belong to.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import os from "node:os";
import { findBrowser } from "../browser.js";
import { BINARY, IS_QUICK, SEED } from "../options.js";
import { printTable } from "../report.js";

const versionOf = (program) => execFileSync(program, ["--version"], { encoding: "utf8", stdio: "pipe" }).trim();

export async function measure() {
  const load = os.loadavg()[0];
  const sdk = new URL("../../../node_modules/@modelcontextprotocol/sdk/package.json", import.meta.url);
  const warning = IS_QUICK ? " **A quick run: its figures mean nothing.**" : "";
  printTable(
    "Machine",
    `Measured on stand-in sites, with the browser headed in Xvfb.${warning}`,
    ["Part", "Found"],
    [
      ["Processor", `${os.availableParallelism()} × ${os.cpus()[0].model}, load ${load.toFixed(2)} at the start`],
      ["Memory", `${(os.totalmem() / 1e9).toFixed(1)} GB`],
      ["System", `${os.type()} ${os.release()} ${os.machine()}`],
      ["Binary", versionOf(BINARY)],
      ["Browser", versionOf(await findBrowser())],
      ["Seed of the inputs", SEED],
      ["Client", `TypeScript MCP SDK ${JSON.parse(readFileSync(sdk)).version}, Node.js ${process.versions.node}`],
    ],
  );
}
