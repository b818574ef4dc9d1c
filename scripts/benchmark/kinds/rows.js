// A row of the tables of kinds: its name and its targets.

export const PLAIN = { mostMs: 100, mostReads: 0 };

/** A plain call of one line added at most this in the first release, and must not get slower. */
export const PLAIN_LINE = { ...PLAIN, mostMs: 62 };

/** `mostLoads` and `mostReads` count for one prompt. */
export const row = (name, targets) => ({ name, mostMs: 300, mostLoads: 1, mostReads: Infinity, ...targets });
