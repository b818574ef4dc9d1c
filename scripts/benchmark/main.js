// Runs one part: `warm` is parts/warm.js, and `wide:tools` is wide/tools.js.

import { PART } from "./options.js";
import { describeFailure } from "./report.js";

try {
  const { measure } = await import(PART.includes(":") ? `./${PART.replace(":", "/")}.js` : `./parts/${PART}.js`);
  await measure();
} catch (error) {
  console.log(`## ${PART}\n\n${describeFailure(error)}\n`);
}
