-- Version 2. Times are milliseconds since 1970. JSON columns hold the types in records.rs and machine/record.rs.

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
CREATE INDEX calls_by_fingerprint ON calls (fingerprint, touched);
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
  -- Empty for a temporary chat.
  subject TEXT NOT NULL,
  -- The record in a word, for queries: waiting, running, collectable or ended.
  stage TEXT NOT NULL,
  record TEXT NOT NULL DEFAULT '{}',
  -- When its last message was sent, or else when it ended. This and the next four are for the usage report.
  used INTEGER,
  messages INTEGER NOT NULL DEFAULT 0,
  images INTEGER NOT NULL DEFAULT 0,
  model TEXT,
  code TEXT,
  -- Where its output goes, and a digest of what it asked.
  target TEXT,
  digest TEXT
);
CREATE INDEX jobs_by_call ON jobs (call, position);
CREATE INDEX jobs_by_thread ON jobs (thread);
CREATE INDEX jobs_by_use ON jobs (used);
CREATE INDEX jobs_unfinished ON jobs (stage) WHERE stage != 'ended';
CREATE INDEX jobs_temporary ON jobs (call) WHERE temporary;

-- Large texts are kept apart, so that a change of state rewrites little.
CREATE TABLE specs (job TEXT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE, spec TEXT NOT NULL);
CREATE TABLE outcomes (job TEXT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE, outcome TEXT NOT NULL);

-- Messages that a job sent to a site which it has left for a fallback.
CREATE TABLE messages_elsewhere (job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE, site TEXT NOT NULL);
CREATE INDEX messages_elsewhere_by_job ON messages_elsewhere (job);

-- The newest job that named each output.
CREATE TABLE claims (target TEXT PRIMARY KEY, job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE);
CREATE INDEX claims_by_job ON claims (job);

-- Which prompt each output came from. It outlives the jobs, and holds no text.
CREATE TABLE outputs (target TEXT NOT NULL, digest TEXT NOT NULL, files TEXT NOT NULL, PRIMARY KEY (target, digest));

-- Cooldowns, allowances, sign-ins and picker choices, by name.
CREATE TABLE notes (name TEXT PRIMARY KEY, note TEXT NOT NULL);
