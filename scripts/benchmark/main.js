// Runs one part: `warm` is parts/warm.js, and `wide:images` is wide/images.js.

import { PART } from "./options.js";
import { noteFailure, printFailures } from "./report.js";

try {
  const { measure } = await import(PART.includes(":") ? `./${PART.replace(":", "/")}.js` : `./parts/${PART}.js`);
  await measure();
} catch (error) {
  noteFailure(PART, error);
  printFailures();
}
