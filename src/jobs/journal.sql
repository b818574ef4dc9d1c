-- Version 1. Times are milliseconds since 1970. JSON columns hold the types in records.rs.

CREATE TABLE calls (
  id TEXT PRIMARY KEY,
  fingerprint TEXT NOT NULL,
  directory TEXT NOT NULL,
  plan TEXT NOT NULL,
  created INTEGER NOT NULL,
  -- When it was last asked for, or a job of it last ended.
  touched INTEGER NOT NULL,
  -- Its caller took an id and left, so its jobs run with nobody waiting.
  detached INTEGER NOT NULL DEFAULT 0,
  delivered INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX calls_by_fingerprint ON calls (fingerprint) WHERE NOT delivered;
CREATE INDEX calls_by_directory ON calls (directory, created);
CREATE INDEX calls_by_age ON calls (touched);

CREATE TABLE jobs (
  id TEXT PRIMARY KEY,
  call TEXT NOT NULL REFERENCES calls ON DELETE CASCADE,
  position INTEGER NOT NULL,
  -- The first job of the same chat.
  thread TEXT NOT NULL,
  site TEXT NOT NULL,
  temporary INTEGER NOT NULL,
  subject TEXT NOT NULL,
  -- queued: nothing sent. sent: it may have been. answered: its files are still to be written. ended.
  stage TEXT NOT NULL,
  progress TEXT NOT NULL DEFAULT '{}',
  saved TEXT,
  -- For the usage report.
  used INTEGER,
  messages INTEGER NOT NULL DEFAULT 0,
  images INTEGER NOT NULL DEFAULT 0,
  model TEXT,
  code TEXT
);
CREATE INDEX jobs_by_call ON jobs (call, position);
CREATE INDEX jobs_by_thread ON jobs (thread);
CREATE INDEX jobs_by_use ON jobs (used);
CREATE INDEX jobs_unfinished ON jobs (stage) WHERE stage != 'ended';

-- Large texts are kept apart, so that a change of stage rewrites little.
CREATE TABLE specs (job TEXT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE, spec TEXT NOT NULL);
CREATE TABLE outcomes (job TEXT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE, outcome TEXT NOT NULL);

-- Which prompt each output came from. It outlives the jobs, and holds no text.
CREATE TABLE outputs (target TEXT PRIMARY KEY, digest TEXT NOT NULL, files TEXT NOT NULL);

-- Cooldowns and allowances, by name.
CREATE TABLE notes (name TEXT PRIMARY KEY, note TEXT NOT NULL);
