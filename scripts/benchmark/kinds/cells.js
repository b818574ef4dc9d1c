// What a table says of a player's samples.

const failed = (samples) => samples.filter(({ hasFailed }) => hasFailed);

export const timesOf = (samples) => samples.flatMap(({ addedMs }) => addedMs ?? []);

/** A figure that left out the failed calls would flatter, so their count takes its place. */
export function cellOf(samples, figure) {
  if (samples.length === 0) return "–";
  const { length } = failed(samples);
  return length ? `**${length} of ${samples.length} failed**` : figure(samples);
}

export const tallyOf = (samples) => `Of the ${samples.length} samples, ${failed(samples).length || "none"} failed.`;
