// A finished job, for the tools that take an id or list them.

import { withClient } from "../../rig/typescript-client.js";
import { search } from "../exchanges.js";

export async function endedJob(rig, reply) {
  const { tool, args, answer, check } = await search(rig, reply);
  const result = await withClient(rig.stdio(), (client) => client.call(tool, args));
  check(result.content[0].text);
  return { id: result._meta.continuation_id, answer };
}
