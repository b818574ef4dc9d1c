
-- For finding calls and chats again.
CREATE INDEX calls_uncollected ON calls (created) WHERE NOT delivered;
CREATE INDEX jobs_by_chat ON jobs (record ->> 'chat') WHERE record ->> 'chat' IS NOT NULL;

-- The words of each job's prompt and answer, by the job's rowid. A temporary chat never gets here.
CREATE VIRTUAL TABLE words USING fts5 (text, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2');
-- Indexing is put off, so that no call waits for it.
CREATE TABLE unindexed (job INTEGER PRIMARY KEY);
INSERT INTO unindexed SELECT rowid FROM jobs WHERE NOT temporary;

CREATE TRIGGER index_prompt AFTER INSERT ON jobs WHEN NOT new.temporary BEGIN
  REPLACE INTO unindexed VALUES (new.rowid);
END;
CREATE TRIGGER index_answer AFTER INSERT ON outcomes BEGIN
  REPLACE INTO unindexed SELECT rowid FROM jobs WHERE id = new.job AND NOT temporary;
END;
CREATE TRIGGER forget_words AFTER DELETE ON jobs BEGIN
  DELETE FROM words WHERE rowid = old.rowid;
  DELETE FROM unindexed WHERE job = old.rowid;
END;
