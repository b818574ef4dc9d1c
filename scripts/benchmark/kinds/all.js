// Every kind of call, in the order of the tables.
//
// A kind has the `tool` that it calls, its `rows`, and `play(round, earlier)`, which times one sample of each row.
// `earlier` is what the last `play` gave, or else the untimed `begin(round)`.
// It may have `onlySite` or `usesBothSites`.

import { sheet } from "./batches.js";
import { edit, imageAndRevision, textFile, upload } from "./files.js";
import { accountSearch, byLink } from "./history.js";
import { choices, forcedSearch, listing, research } from "./menus.js";
import { followUp, inProject, plain, sitesInTurn } from "./plain.js";
import { consensus, conversation, jsonCorrection, summary } from "./steps.js";

export const KINDS = [
  plain,
  choices,
  forcedSearch,
  listing,
  followUp,
  textFile,
  upload,
  imageAndRevision,
  jsonCorrection,
  edit,
  summary,
  sheet,
  inProject,
  research,
  byLink,
  accountSearch,
  sitesInTurn,
  consensus,
  conversation,
];
