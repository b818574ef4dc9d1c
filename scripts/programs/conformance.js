// Runs the `conformance` program on PATH against the HTTP server, one scenario at a time.

import { spawnSync } from "node:child_process";
import { withRig } from "../rig/rig.js";

/** The rest need sessions, the suite's fixture tools, or capabilities that the server does not declare. */
const SCENARIOS = ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"];

const chosen = process.argv.length > 2 ? process.argv.slice(2) : SCENARIOS;

await withRig({}, async (rig) => {
  const { url } = await rig.http();
  const passes = (scenario) => {
    const args = ["server", "--url", url, "--scenario", scenario];
    const { status, error } = spawnSync("conformance", args, { cwd: rig.work, stdio: "inherit" });
    if (error) throw error;
    return status === 0;
  };
  const failed = chosen.filter((scenario) => !passes(scenario));
  console.log(`\n${chosen.length - failed.length} of ${chosen.length} scenarios passed.`);
  for (const scenario of failed) console.log(`Failed: ${scenario}`);
  process.exitCode = failed.length > 0 ? 1 : 0;
});
